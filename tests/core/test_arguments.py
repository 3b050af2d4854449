"""No argument to the extension crashes the interpreter. CI runs these under the sanitizers too."""

import contextlib
import itertools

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


NONE = np.empty(0)
BLOCK = _core.Block.create(4, [(0, 3)], "identity", NONE, NONE)


def scorer(success=(0.2, 0.8, 0.1, 0.4, 0.5, 0.9), proportions=(0.25,) * 4):
    return _core.Scorer.create(
        np.array([1, 3], dtype=np.uint32), EVERY, np.array(success), np.array(proportions)
    )


def structure(
    block=BLOCK, item=(3, 0, [0, 1, 2, 3]), profiles=EVERY, n_groups=1, distribution=None, prior=NONE
):
    return _core.Structure.create([item], [block], profiles, n_groups, distribution, prior)


def calibrate(structure, planes, weights=None, group=0, **options):
    defaults = {"starts": 2, "initial": [], "tolerance": 0.01, "max_passes": 20, "seed": 0, "threads": 2}
    sample = _core.Sample.create(structure, [(planes, weights, group)], 2)
    return _core.calibrate(structure, sample, progress=None, **defaults | options)


def features(n_columns=2, items=(0, 1), value=1.0):
    return _core.Features.create(
        np.full((4, n_columns), value), items, np.full((3, 2), value), np.ones((3, 2))
    )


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


def test_wide_numbers_are_told_apart_by_every_bit():
    one, infinity = np.array([1, np.inf]).view(np.int64).tolist()
    near = [base ^ (1 << bit) for base in (0, 1, one, infinity) for bit in range(64)]
    bits = np.array([0, 1, one, infinity, *near], np.uint64)
    for value in (*bits.view(np.int64), *bits.view(np.float64)):
        with np.errstate(invalid="ignore"):
            expected = 0 if value == 0 else 1 if value == 1 else 2 if np.isnan(value) else None
        planes, stray = _core.pack([np.full(40, value)], [], 1)
        assert (None if stray else planes[0, 0]) == expected


@settings(max_examples=200)
@given(
    arrays.arrays(float, st.tuples(st.just(4), st.integers(0, 4)), elements=st.floats(-1, 1)),
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=6),
    any_planes(),
)
def test_any_design_order_and_bytes_can_be_fitted(design, order, planes):
    solution = calibrate(
        structure(_core.Block.create(4, order, "logit", design, np.zeros(design.shape[1]))), planes
    )
    assert ((solution.success > 0) & (solution.success < 1)).all()


@given(st.sets(st.integers(0, 2**32 - 1) | st.integers(0, 40), max_size=40), st.integers(1, 3), any_planes())
def test_any_profiles_can_be_fitted_or_are_refused(profiles, n_groups, planes):
    with refusing:
        built = structure(profiles=np.array(sorted(profiles), dtype=np.uint32), n_groups=n_groups)
        assert len(calibrate(built, planes).proportions) == n_groups * len(profiles)


@given(
    st.lists(numbers, min_size=3, max_size=3),
    st.lists(st.integers(0, 5), max_size=5),
    st.integers(0, 3),
    any_planes(),
    st.floats(0, 1e99),
)
def test_any_distribution_can_be_fitted_or_is_refused(values, terms, n_slopes, planes, weight):
    for make in (
        lambda: _core.Distribution.log_linear(EVERY, terms),
        lambda: _core.Distribution.higher_order(
            EVERY, n_slopes, values, [0.2, 0.6, 0.2], (-4, 4), tuple(values[:2])
        ),
        lambda: _core.Distribution.fixed(EVERY, [*values, 0.5]),
    ):
        with refusing:
            assert (
                len(
                    calibrate(
                        structure(distribution=make()), planes, np.full(planes.shape[1], weight)
                    ).proportions
                )
                == 4
            )


@given(numbers, any_planes())
def test_any_features_and_bytes_can_be_summed(value, planes):
    assert scorer().products(planes, None, 2, features(value=value)).shape == (2, 2)
    assert scorer().by_profile(planes, None, 2, features(value=value)).shape == (2, 4)
    assert scorer().expected_pairs(planes, None, 2).shape == (4, 2)
    assert (
        scorer().classifications(planes, None, 2, "mle", [0.5, 0.5], True, scorer())[:4].sum()
        == planes.shape[1]
    )
    assert len(scorer().person_fit(planes, 2)) == planes.shape[1]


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
SEARCH = {
    "starts": 6,
    "initial": [],
    "tolerance": 0.01,
    "max_passes": 20,
    "seed": 0,
    "threads": 3,
    "progress": None,
}


def sample(planes=PLANES):
    return _core.Sample.create(structure(), [(planes.copy(), None, 0)], 1)


class Relay:
    """A source in Python. `spoil` may change its sums, and hears the number of the call."""

    def __init__(self, sample, spoil=lambda sums, call: sums):
        self.sample, self.spoil, self.calls = sample, spoil, itertools.count()
        self.n_rows, self.cost = sample.n_rows, sample.cost

    def expect(self, probabilities, kind):
        return self.spoil(self.sample.expect(probabilities, kind, 1), next(self.calls))

    def subsample(self, n_rows, seed):
        return Relay(self.sample.subsample(n_rows, seed, 1), self.spoil)


def test_a_source_in_python_gives_the_same_bits():
    built, planes = structure(), np.random.default_rng(0).integers(0, 2, (1, 20_000), dtype=np.uint8)
    own = _core.Sample.create(built, [(planes, None, 0)], 1)
    direct, relayed = (_core.calibrate(built, source, **SEARCH) for source in (own, Relay(own)))
    assert (relayed.deviance, relayed.success.tolist()) == (direct.deviance, direct.success.tolist())


@pytest.mark.parametrize("failing", [0, 3, 8])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_in_a_source_comes_back_from_any_thread(failing, error):
    def spoil(sums, call):
        if call == failing:
            raise error
        return sums

    with pytest.raises(error):
        _core.calibrate(structure(), Relay(sample(), spoil), **SEARCH)


@given(
    any_planes(), st.integers(1, 9), st.lists(st.floats(0, 1), min_size=12, max_size=12), st.integers(0, 2)
)
def test_a_sample_outlives_its_arguments_and_takes_any_probabilities(planes, n_rows, probabilities, kind):
    with refusing:
        some = sample(planes).subsample(n_rows, 0, 2)
        assert some.n_rows == n_rows
        assert len(some.expect(np.array(probabilities), kind, 2)[1]) >= 12


@pytest.mark.parametrize(
    "call",
    [
        lambda: _core.pack([], [], 1),
        lambda: _core.pack([np.zeros(3), np.zeros(4)], [], 1),
        lambda: _core.pack([None], [], 1),
        lambda: _core.count_answers(PLANES, 9),
        lambda: _core.overlaps(np.ones((2, 3), bool), np.ones(1), [0], [0], 1),
        lambda: _core.overlaps(np.ones((2, 3), bool), np.ones(2), [0], [3], 1),
        lambda: _core.overlaps(np.ones((2, 3), bool), np.ones(2), [1], [0], 1),
        lambda: _core.overlaps(np.ones((2, 300), bool), np.ones(2), [0], [0], 1),
        lambda: _core.count_answers(PLANES[:0], 2**64 - 1),
        lambda: _core.count_answers(PLANES[:, ::2], 2),
        lambda: _core.count_answers(PLANES[0], 2),
        lambda: _core.Block.create(0, [], "log", NONE, NONE),
        lambda: _core.Block.create(2, [(0, 2)], "log", NONE, NONE),
        lambda: _core.Block.create(2, [], "probit", NONE, NONE),
        lambda: _core.Block.create(2, [], "log", np.ones(3), np.ones(1)),
        lambda: _core.Block.create(2, [], "identity", np.ones(2), np.array([2.0])),
        lambda: _core.Block.fixed([np.nan]),
        lambda: BLOCK.maximise(np.ones(3)),
        lambda: BLOCK.maximise(np.full(8, np.nan)),
        lambda: _core.Distribution.log_linear(EVERY, [1]).scores([]),
        lambda: structure(block=None),
        lambda: structure(item=(3, 1, [0, 1, 2, 3])),
        lambda: structure(item=(3, 0, [0, 1, 2, 4])),
        lambda: structure(item=(2**32 - 1, 0, [0])),
        lambda: structure(profiles=EVERY[:0]),
        lambda: structure(profiles=EVERY[::-1]),
        lambda: structure(n_groups=2**63),
        lambda: structure(prior=np.ones(3)),
        lambda: structure(distribution=_core.Distribution.log_linear(EVERY[:2], [1])),
        lambda: _core.sort_by_group(PLANES, 4, None, np.zeros(5, np.int16), 1, 1),
        lambda: _core.sort_by_group(PLANES, 4, None, np.full(6, -1, np.int16), 2, 1),
        lambda: _core.sort_by_group(PLANES, 4, None, np.full(6, 2, np.int16), 2, 1),
        lambda: _core.sort_by_group(PLANES, 4, None, None, 0, 1),
        lambda: _core.sort_by_group(PLANES, 4, np.ones(7), None, 1, 1),
        lambda: sample().expect(np.full(11, 0.5), 0, 1),
        lambda: sample().expect(np.full(12, np.nan), 0, 1),
        lambda: sample().expect(np.full(12, 0.5), 9, 1),
        lambda: sample().subsample(0, 0, 1),
        lambda: sample(PLANES[:, :0]).subsample(1, 0, 1),
        lambda: _core.calibrate(structure(), sample(), **SEARCH),
        lambda: _core.calibrate(structure(), Relay(sample(), lambda sums, _: None), **SEARCH),
        lambda: _core.calibrate(structure(), Relay(sample(), lambda sums, _: (0.0, np.ones(3))), **SEARCH),
        lambda: _core.calibrate(structure(), Relay(sample(), lambda sums, _: (0.0, -1 - sums[1])), **SEARCH),
        lambda: calibrate(None, PLANES),
        lambda: calibrate(structure(), np.zeros((2, 6), dtype=np.uint8)),
        lambda: calibrate(structure(), PLANES, np.ones(5)),
        lambda: calibrate(structure(), PLANES, group=1),
        lambda: calibrate(structure(), PLANES, starts=0),
        lambda: calibrate(structure(), PLANES, starts=2**64 - 1),
        lambda: calibrate(structure(), PLANES, initial=[(np.ones(3), np.ones(4))]),
        lambda: scorer().products(PLANES, None, 1, features(n_columns=3)),
        lambda: scorer().by_profile(PLANES, None, 1, features(items=[0, 2])),
        lambda: scorer(success=[0.5]),
        lambda: scorer(success=[np.nan] * 6),
        lambda: scorer(proportions=[0.0] * 4),
        lambda: scorer().score(PLANES, "eap", [0.5], 1),
        lambda: scorer().score(PLANES, "best", [0.5, 0.5], 1),
        lambda: scorer().expect(PLANES.astype(np.int64), None, 1),
        lambda: _core.Scorer.__new__(_core.Scorer),
        lambda: _core.Scorer.__base__.__new__(_core.Scorer),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises((ValueError, TypeError, RuntimeError)):
        call()
