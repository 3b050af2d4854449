"""A real cluster: two worker processes on loopback."""

import os
import re
import socket
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest

import cogdiag as cd
from cogdiag.cli import main
from statistics_of import assert_same

N_PARTITIONS = 6


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("dask.distributed")
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with closing(cluster.get_client()) as client:  # A test may close it early.
        client.wait_for_workers(2)
        yield client


@pytest.fixture(scope="module")
def folder(survey, tmp_path_factory):
    folder, step = tmp_path_factory.mktemp("responses"), len(survey[2]) // N_PARTITIONS
    for n in range(N_PARTITIONS):
        survey[2][n * step : (n + 1) * step].to_parquet(folder / f"{n}.parquet")
    return folder


@pytest.fixture(scope="module")
def expected(survey, design):
    return cd.fit(survey[2], survey[1], **design)


@pytest.fixture
def watched(dd, survey, folder, tmp_path):
    """A frame, and a function that lists the processes that have read a partition of it."""

    def read(path):
        (tmp_path / f"{os.getpid()} {os.urandom(8).hex()}").touch()
        return pd.read_parquet(path)

    frame = dd.from_map(read, sorted(folder.iterdir()), meta=survey[2][:0])
    return frame, lambda: [int(path.name.split()[0]) for path in tmp_path.iterdir()]


def assert_same_fit(fit, expected):
    assert fit.convergence.ok
    assert fit.deviance == pytest.approx(expected.deviance, abs=2e-3)
    assert fit.model.success == pytest.approx(expected.model.success, abs=1e-3)
    pd.testing.assert_frame_equal(fit.model.group_proportions, expected.model.group_proportions, atol=1e-3)


def test_a_fit_equals_that_in_memory_and_moves_no_rows(client, watched, survey, design, expected):
    frame, readers = watched
    client.run(lambda dask_worker: dask_worker.transfer_outgoing_log.clear())
    fit = cd.fit(frame, survey[1], **design)
    assert_same_fit(fit, expected)
    assert len(readers()) == N_PARTITIONS
    assert set(readers()) == set(client.run(os.getpid).values())

    logs = client.run(lambda dask_worker: [own["keys"] for own in dask_worker.transfer_outgoing_log])
    sent = {key: size for log in logs.values() for keys in log for key, size in keys.items()}
    assert len(sent) > 100
    assert all(key[0].startswith(("cogdiag-sum", "cogdiag-add")) for key in sent)
    assert max(sent.values()) < len(survey[2]) // N_PARTITIONS * 6  # One partition's packed answers.

    client.close()
    assert "Deviance" in repr(fit)
    with pytest.raises(cd.Unavailable, match="has been closed"):
        fit.reliability()


def test_statistics_equal_those_in_memory(client, dd, folder, survey, design, expected):
    fit = cd.evaluate(expected.model, dd.read_parquet(folder), **design)
    assert_same(fit, cd.evaluate(expected.model, survey[2], **design))


def test_the_commands_take_a_scheduler(cluster, folder, survey, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    survey[1].to_csv("q.csv")
    fitting = [str(folder), "q.csv", "--weights", "w", "--groups", "state", "--starts", "1", "--missing", "9"]
    there = ["--scheduler", cluster.scheduler_address]
    before = cluster.scheduler.n_tasks
    assert main(["fit", *fitting, "--model", "dina", "--out", "there.json", *there]) == 0
    assert "Absolute fit" in capsys.readouterr().out
    assert main(["compare", *fitting, "--models", "dina", "--out", "compared.json", *there]) == 0
    assert main(["fit", *fitting, "--model", "dina", "--out", "here.json"]) == 0
    for name in ("there.json", "compared.json"):
        assert cd.load(name).success == pytest.approx(cd.load("here.json").success, abs=1e-3)
    assert before < cluster.scheduler.n_tasks

    before = cluster.scheduler.n_tasks
    scoring = ["score", "here.json", str(folder), "--carry", "state", "--out"]
    assert main([*scoring, "here.csv", "--missing", "9"]) == 0
    assert main([*scoring, "there.csv", "--missing", "9", *there]) == 0
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()
    assert before < cluster.scheduler.n_tasks
    capsys.readouterr()
    assert main([*scoring, "bad.csv", *there]) == 2
    assert re.search(r"In 0\.parquet: Item '\w+' holds 9", capsys.readouterr().err)
    assert not Path("bad.csv").exists()


def test_a_scheduler_that_is_not_there_is_named(dd, capsys):
    import dask

    with socket.socket() as unheard, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        assert main(["fit", "responses", "q.csv", "--scheduler", address]) == 2
    assert f"Cannot reach a Dask scheduler at '{address}'" in capsys.readouterr().err


def test_the_page_runs(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "dask.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    names = {}
    exec(code.replace("tcp://head:8786", cluster.scheduler_address), names)
    assert names["fit"].convergence.ok
    assert len(pd.read_parquet("scores")) == names["fit"].n_examinees


def test_a_fit_survives_the_death_of_a_worker(client, watched, survey, design, expected):
    frame, readers = watched
    killed = []

    def kill_one(share):
        if not killed and 0 < share < 1:
            killed.append(readers()[0])
            psutil.Process(killed[0]).kill()

    fit = cd.fit(frame, survey[1], progress=kill_one, **design)
    assert_same_fit(fit, expected)
    assert len(readers()) == N_PARTITIONS + readers().count(killed[0])
