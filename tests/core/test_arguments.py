"""No argument to the extension crashes the interpreter. CI runs these under the sanitizers too."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from cogdiag import _core

refusing = contextlib.suppress(ValueError, TypeError)
EVERY = np.arange(4, dtype=np.uint32)
numbers = st.floats() | st.sampled_from([0.0, 1.0, -1.0])
dtypes = st.sampled_from(["?", "i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8", ">i4", "u8", "c16", "S2"])


def scorer(success=(0.2, 0.8, 0.1, 0.4, 0.5, 0.9), proportions=(0.25,) * 4):
    return _core.Scorer(np.array([1, 3], dtype=np.uint32), EVERY, np.array(success), np.array(proportions))


def calibrate(items, planes, profiles=EVERY, **options):
    defaults = {
        "starts": 2,
        "initial": [],
        "tolerance": 0.01,
        "max_passes": 20,
        "seed": 0,
        "threads": 2,
        "progress": None,
    }
    return _core.Structure(items, profiles).calibrate(planes, **defaults | options)


def any_planes(n_planes=1):
    return arrays.arrays(np.uint8, st.tuples(st.just(n_planes), st.integers(0, 70)))


@settings(max_examples=200)
@given(
    arrays.arrays(dtypes, arrays.array_shapes(min_dims=0, max_dims=3, min_side=0)),
    st.lists(numbers, max_size=3),
    st.integers(-2, 5),
    st.booleans(),
)
def test_pack_takes_any_array_or_refuses_it(array, missing, threads, reverse):
    array = np.flip(array) if reverse else array
    with refusing:
        planes, stray = _core.pack([array], missing, threads)
        assert planes.shape[1] == len(array)
        assert stray is None or stray[0] < len(array)


@settings(max_examples=200)
@given(
    st.integers(0, 7),
    arrays.arrays(float, st.sampled_from([0, 3, 4, 8, 12, 16, 24]), elements=numbers),
    st.sampled_from(["identity", "logit", "log", ""]),
    st.booleans(),
    any_planes(),
)
def test_any_design_and_any_bytes_can_be_fitted_or_are_refused(skills, design, link, monotone, planes):
    design[:: max(1, len(design) >> skills.bit_count())] = 1
    with refusing:
        solution = calibrate(
            [_core.Item(skills, design, link, monotone), _core.Item(3, None, "log", True)], planes
        )
        assert len(solution.proportions) == 4


@given(
    st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 40), max_size=40),
    st.integers(0, 2**32 - 1),
    any_planes(),
)
def test_any_profiles_can_be_fitted_or_are_refused(profiles, skills, planes):
    with refusing:
        solution = calibrate(
            [_core.Item(skills % 2**21, None, "log", False)], planes, np.unique(profiles).astype(np.uint32)
        )
        assert len(solution.proportions) == len(set(profiles))


@given(
    st.lists(st.floats(0, 1), min_size=6, max_size=6),
    st.lists(st.floats(0, 1), min_size=4, max_size=4),
    st.sampled_from(["eap", "map", "mle"]),
    st.lists(numbers, min_size=2, max_size=2),
    any_planes(),
)
def test_any_probabilities_give_probabilities(success, proportions, rule, thresholds, planes):
    mastery, *_, answered, _ = scorer(success, [*proportions[:3], 0.5]).score(planes, rule, thresholds, 2)
    assert ((mastery >= 0) & (mastery <= 1))[:, answered > 0].all()


PLANES = np.zeros((1, 6), dtype=np.uint8)
ITEM = _core.Item(3, None, "identity", True)


@pytest.mark.parametrize(
    "call",
    [
        lambda: _core.pack([], [], 1),
        lambda: _core.pack([np.zeros(3), np.zeros(4)], [], 1),
        lambda: _core.pack([None], [], 1),
        lambda: _core.count_answers(PLANES, 9),
        lambda: _core.count_answers(PLANES[:0], 2**64 - 1),
        lambda: _core.count_answers(PLANES[:, ::2], 2),
        lambda: _core.count_answers(PLANES[0], 2),
        lambda: _core.Item(2**13 - 1, None, "log", True),
        lambda: _core.Item(3, np.ones((4, 2)) * 2, "log", True),
        lambda: ITEM.maximise(np.ones(3), np.ones(4)),
        lambda: ITEM.maximise(np.full(4, np.nan), np.ones(4)),
        lambda: _core.Structure([], EVERY),
        lambda: _core.Structure([None], EVERY),
        lambda: _core.Structure([ITEM], EVERY[:0]),
        lambda: _core.Structure([ITEM], EVERY[::-1]),
        lambda: _core.Structure.calibrate(None, PLANES),
        lambda: calibrate([ITEM] * 5, PLANES),
        lambda: calibrate([ITEM], PLANES, starts=0),
        lambda: calibrate([ITEM], PLANES, starts=2**64 - 1),
        lambda: calibrate([ITEM], PLANES, initial=[(np.ones(3), np.ones(4))]),
        lambda: scorer(success=[0.5]),
        lambda: scorer(success=[np.nan] * 6),
        lambda: scorer(proportions=[0.0] * 4),
        lambda: scorer().score(PLANES, "eap", [0.5], 1),
        lambda: scorer().score(PLANES, "best", [0.5, 0.5], 1),
        lambda: scorer().expect(PLANES.astype(np.int64), 1),
        lambda: _core.Scorer.__new__(_core.Scorer).expect(PLANES, 1),
        lambda: _core.Structure([_core.Item.__new__(_core.Item)], EVERY),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises((ValueError, TypeError, RuntimeError)):
        call()
