"""Dask frames and folders on Dask's own threads, with no cluster."""

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
from statistics_of import assert_same


@pytest.fixture(scope="module")
def plain():
    return cd.example(600)


def uneven(dd, table, *cuts):
    ends = [0, *cuts, len(table)]
    return dd.from_map(lambda start, end: table.iloc[start:end], ends[:-1], ends[1:], meta=table[:0])


def test_a_fit_takes_the_steps_that_it_does_in_memory(dd, plain):
    fit = cd.fit(uneven(dd, plain.responses, 0, 1, 250), plain.q, "acdm", starts=2)
    expected = cd.fit(plain.responses, plain.q, "acdm", starts=2)
    assert fit.deviance == pytest.approx(expected.deviance, abs=1e-4)
    assert fit.model.success == pytest.approx(expected.model.success, abs=1e-4)
    assert "takes the estimates as exact" in fit.reliability().note


def test_statistics_add_up_over_many_partitions(dd, survey, design):
    """Forms that are common in all are rare in each, and most partitions lack two of the groups."""
    _, q, table = survey
    model = cd.fit(table, q, **design).model
    frame = uneven(dd, table, 0, 3, *range(1000, 12_000, 1000))
    assert_same(cd.evaluate(model, frame, **design), cd.evaluate(model, table, **design))


def test_partitions_may_be_spilled_or_moved_between_passes(dd, survey, design):
    """This scheduler pickles every value that it hands on, and loses no bit by it."""
    import cloudpickle
    import dask

    def pickling(graph, keys, **options):
        return cloudpickle.loads(cloudpickle.dumps(dask.get(graph, keys)))

    frame, options = uneven(dd, survey[2], 5001), design | {"model": "dina", "starts": 1}
    expected = cd.fit(frame, survey[1], **options)
    with dask.config.set(scheduler=pickling):
        assert cd.fit(frame, survey[1], **options).deviance == expected.deviance


def test_flags_see_across_partitions(dd):
    example = cd.example(3000)
    table = example.responses.assign(I4=1 - example.responses.I4).astype(float)
    table.iloc[:1500, 10:] = table.iloc[1500:, :10] = np.nan

    def problems(table):
        flags = cd.evaluate(example.model, uneven(dd, table, 1500, 2900)).flags()
        assert flags.equals(cd.evaluate(example.model, table).flags())
        return " ".join(flags.name + " " + flags.problem)

    assert "shares no item" in problems(table)
    table.iloc[2900:] = example.responses[2900:]
    assert "shares no item" not in problems(table)
    assert "I4 likely miskeyed" in problems(example.responses.assign(I4=1 - example.responses.I4))


def test_groups_keep_the_order_of_their_categories(dd, plain):
    stage = pd.Categorical(np.repeat(["late", "early", "middle"], 200), ["early", "middle", "late", "unused"])
    frame = dd.from_pandas(plain.responses.assign(stage=stage), npartitions=3)
    fit = cd.fit(frame, plain.q, "dina", groups="stage", starts=1)
    assert list(fit.model.group_proportions) == ["early", "middle", "late"]


def test_a_comparison_equals_that_in_memory(dd, plain):
    table = plain.responses.assign(w=np.arange(600) % 3)
    options = {"models": ["dina", "gdina"], "weights": "w", "starts": 1}
    found, expected = (cd.compare(source, plain.q, **options) for source in (uneven(dd, table, 200), table))
    pd.testing.assert_frame_equal(found.kappa, expected.kappa, atol=1e-3)
    columns = ["deviance", "bic", "lr_df", "srmsr"]
    pd.testing.assert_frame_equal(found.table[columns], expected.table[columns], atol=1e-3)
    assert found.recommended in found.summary()
    assert cd.lr_test(expected.fits["dina"], found.fits["gdina"]).df == expected.table.lr_df["dina"]
    for other in (table.assign(w=table.w**2), table.assign(I1=table.I1.to_numpy()[::-1])):
        with pytest.raises(cd.DataError, match="different responses or weights"):
            cd.lr_test(cd.evaluate(found.fits["dina"].model, other, weights="w"), found.fits["gdina"])


def test_scores_are_lazy_and_equal_those_in_memory(dd, survey):
    model, _, table = survey
    scores = model.score(uneven(dd, table, 0, 5000), missing=9, rule="map")
    expected = model.score(table, missing=9, rule="map")
    assert isinstance(scores, dd.DataFrame)
    found = scores.compute()
    assert found.index.tolist() == table.index.tolist()
    pd.testing.assert_frame_equal(found.set_axis(table.index), expected, check_exact=True)
    assert scores.dtypes.equals(expected.dtypes)
    undeclared = model.score(dd.from_pandas(table, npartitions=2))
    assert undeclared.known_divisions
    with pytest.raises(cd.DataError, match="holds 9"):
        undeclared.compute()


def test_scores_have_levels_and_carried_columns(dd, plain):
    model = plain.model.with_levels(cd.Levels(["low", "high"], [9], (0, len(plain.q)), plain.model.items))
    table = plain.responses.assign(room=np.arange(600) % 7)
    scores = model.score(cd.read_partitions(uneven(dd, table, 99), plain.q, carry="room")).compute()
    expected = model.score(cd.read_responses(table, plain.q, carry="room"))
    pd.testing.assert_frame_equal(scores, expected, check_index_type=False)


def test_an_unnamed_q_matrix_takes_the_frames_names(dd, plain):
    fit = cd.fit(uneven(dd, plain.responses, 99), plain.q.to_numpy(), "dina", starts=1)
    assert fit.model.items == plain.model.items


def spoilt(table, column, value):
    return table.assign(**{column: table[column].where(table.index != "sim0450", value)})


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda x: spoilt(x, "I3", 7),
            {},
            r"In partition 2: Item 'I3' holds 7 for examinee 'sim0450'.*missing=7",
        ),
        (lambda x: spoilt(x, "w", -1), {"weights": "w"}, "partition 2: Examinee 'sim0450' has the weight -1"),
        (lambda x: spoilt(x, "w", np.nan), {"groups": "w"}, "partition 2: Examinee 'sim0450' has no group"),
        (lambda x: spoilt(x, "w", 0), {"groups": "w", "weights": "w"}, "Nobody in group 0"),
        (lambda x: x.drop(columns="I2"), {}, "^There is no column for item 'I2'"),
        (lambda x: x, {"weights": "weight"}, "no column 'weight'"),
        (lambda x: x, {"weights": np.ones(600)}, "must be the name of a column"),
        (lambda x: x * np.nan, {}, "hold no answers"),
        (lambda x: x[:0], {}, "hold no answers"),
    ],
)
def test_bad_input_is_explained(dd, plain, change, options, message):
    with pytest.raises(cd.DataError, match=message):
        cd.fit(uneven(dd, change(plain.responses.assign(w=1)), 200, 400), plain.q, **options)


def test_what_needs_the_rows_names_the_way_out(dd, plain):
    frame = uneven(dd, plain.responses.assign(half=np.arange(600) % 2), 200)
    fit = cd.fit(frame, plain.q, "dina", groups="half", starts=1)
    for call in (
        fit.person_fit,
        lambda: fit.responses,
        lambda: fit.covariance("bootstrap"),
        lambda: fit.covariance(cd.Replicates(["a", "b"], "brr")),
        lambda: fit.reliability(refits=3),
        lambda: cd.dif(fit),
        lambda: cd.technical_report(fit),
        lambda: cd.compare(frame, plain.q, bootstrap=9),
        lambda: cd.item_analysis(frame, plain.q),
        lambda: cd.classify(frame, plain.q),
    ):
        with pytest.raises(cd.DataError, match=r"\.compute\(\)"):
            call()


@pytest.fixture
def folder(dd, plain, tmp_path):
    (folder := tmp_path / "responses").mkdir()
    for name, rows in {"part1": slice(0), "part9": slice(250), "part10": slice(250, 600)}.items():
        plain.responses[rows].to_csv(folder / f"{name}.csv")
    (folder / "notes.txt").touch()
    return folder


@pytest.mark.parametrize("ids", [None, ""])
def test_a_folder_is_scored_as_it_is_without_dask(plain, folder, tmp_path, ids):
    out = tmp_path / "scores.csv"
    said, written = plain.model.score_file(folder, out, id=ids), out.read_bytes()
    out.unlink()
    there = plain.model.score_file(cd.read_partitions(folder, plain.q, id=ids), out)
    assert out.read_bytes() == written
    assert "notes.txt" in there
    assert there.splitlines()[0] == said.splitlines()[0]


def test_a_folder_gives_a_frame_of_scores(plain, folder):
    scores = plain.model.score(cd.read_partitions(folder, plain.q)).compute()
    expected = plain.model.score(folder)
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, check_index_type=False)
    with pytest.raises(cd.DataError, match="every file would be numbered from 1"):
        plain.model.score(cd.read_partitions(folder, plain.q, id=""))


def test_faults_in_a_folder_are_placed(plain, folder, tmp_path):
    def partitions():
        return cd.read_partitions(folder, plain.q)

    plain.responses[:250][::-1].to_csv(folder / "spare.csv")
    with pytest.raises(cd.DataError, match=r"spare\.csv holds the same ids as part9\.csv"):
        cd.fit(partitions(), plain.q)
    with pytest.raises(cd.DataError, match=r"stands in part9\.csv, and again"):
        plain.model.score_file(partitions(), tmp_path / "scores.csv")
    assert not (tmp_path / "scores.csv").exists()
    with pytest.raises(cd.DataError, match="would be read as input"):
        plain.model.score_file(partitions(), folder / "scores.csv")
    plain.responses[:3].assign(I5=[0, 1, 2]).to_csv(folder / "spare.csv")
    with pytest.raises(cd.DataError, match=r"'I5' holds 2.*spare\.csv, row 4"):
        cd.fit(partitions(), plain.q)


def test_partitions_keep_their_items_and_options(plain, folder):
    partitions = cd.read_partitions(folder, plain.q)
    for call, message in [
        (lambda: cd.fit(partitions, plain.q[::-1]), "for other items"),
        (lambda: cd.fit(partitions, plain.q, missing=9), "Give missing to read_partitions"),
        (lambda: cd.read_partitions(folder, plain.q, mising=9), "Did you mean 'missing'"),
        (lambda: cd.read_partitions(plain.responses, plain.q), "a Dask DataFrame or a folder"),
        (lambda: cd.fit(cd.read_partitions(folder / "part1.csv", plain.q), plain.q), "no examinees in part1"),
    ]:
        with pytest.raises(cd.DataError, match=message):
            call()
