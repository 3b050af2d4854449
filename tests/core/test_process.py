"""The core is a good guest in a Python process."""

import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from numpy._core._multiarray_umath import __cpu_features__ as features

import cogdiag as cd
from cogdiag import _core

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and fork")


def run(script):
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@posix
@pytest.mark.parametrize("n", [2000, 60_000], ids=["threads over starts", "threads over examinees"])
def test_ctrl_c_stops_a_fit_that_would_never_end(n):
    script = f"""
        import os, signal, threading
        import cogdiag as cd
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
        example = cd.example({n})
        cd.fit(example.responses[:99], example.q)
        # The timer's thread can only run if the fit has let go of the GIL.
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            cd.fit(example.responses, example.q, starts=10_000, tolerance=1e-300, max_passes=10**9, threads=2)
        except KeyboardInterrupt:
            print("stopped", cd.fit(example.responses[:500], example.q).convergence.ok)
    """
    assert run(script) == "stopped True"


@posix
def test_a_forked_child_can_fit_and_score():
    script = """
        import multiprocessing
        import cogdiag as cd
        example = cd.example(20_000)
        def work(_):
            model = cd.fit(example.responses, example.q, threads=2).model
            return model.score(example.responses, threads=2).p_syntax.sum()
        expected = work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(2)) == [expected] * 2)
    """
    assert run(script) == "True"


NEIGHBOURS = {
    "sklearn": "import sklearn.cluster; sklearn.cluster.KMeans(3).fit(np.random.rand(9999, 9))",
    "torch": "import torch; torch.ones(999, 999).exp().sum()",
}


@pytest.mark.parametrize("first", [True, False], ids=["loaded first", "loaded second"])
@pytest.mark.parametrize("library", NEIGHBOURS)
def test_a_library_with_its_own_openmp_can_share_the_process(library, first):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    ours = "import cogdiag as cd; e = cd.example(); print(cd.fit(e.responses, e.q, threads=2).convergence.ok)"
    turns = [NEIGHBOURS[library], ours] if first else [ours, NEIGHBOURS[library]]
    assert run("\n".join(["import numpy as np", *turns, *turns])).split() == ["True", "True"]


def test_the_core_sees_the_instructions_that_numpy_sees():
    for name, needs in {"avx2": "AVX2 FMA3", "avx512": "AVX512F AVX512DQ AVX512BW AVX512VL"}.items():
        assert (name in _core.INSTRUCTION_SETS) == all(features.get(need) for need in needs.split())


def test_progress_rises_to_one_on_the_calling_thread(example):
    calls = []
    cd.fit(
        example.responses,
        example.q,
        starts=400,
        progress=lambda share: calls.append((share, threading.get_ident())),
    )
    shares, threads = zip(*calls, strict=True)
    assert list(shares) == sorted(shares)
    assert 0 <= shares[0] < shares[-1] == 1
    assert set(threads) == {threading.get_ident()}


def test_an_error_in_the_progress_function_comes_out(example):
    with pytest.raises(ZeroDivisionError):
        cd.fit(example.responses, example.q, starts=10_000, progress=lambda share: 1 / 0)


def test_one_model_serves_many_threads(example):
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(example.model.score, [example.responses] * 8))
    assert all(table.equals(tables[0]) for table in tables)


def test_imports_stay_light():
    script = """
        import sys
        import cogdiag.cli
        print("pandas" in sys.modules)
        from cogdiag import *
        print(sorted({"scipy.stats", "matplotlib", "dask", "typst"} & set(sys.modules)))
    """
    assert run(script).split() == ["False", "[]"]
