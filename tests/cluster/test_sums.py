"""The pieces that let a statistic be written once, for memory and for a cluster."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
from cogdiag.evaluation import cohort, estimates, forms
from cogdiag.evaluation.examinees import Examinees
from cogdiag.sums import added
from statistics_of import tables


def test_sums_follow_the_shape_of_their_terms_and_leave_them_alone():
    terms = [None, ({"a": np.ones(2)}, [1], 2), ({"b": 5, "a": np.ones(2)}, [3], None)]
    by_key, joined, number = added(terms)
    assert (by_key["a"].tolist(), by_key["b"], joined, number) == ([2, 2], 5, [1, 3], 2)
    assert (terms[1][0]["a"].tolist(), list(terms[1][0]), terms[1][1]) == ([1, 1], ["a"], [1])


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("n_groups", [1, 7])
def test_parts_hold_those_who_count_in_their_order(threads, n_groups):
    random, n = np.random.default_rng(0), 40_000
    x = random.choice([0, 1, np.nan], (n, 5), p=[0.2, 0.2, 0.6])
    weights, groups = random.integers(0, 4, n), random.integers(0, n_groups, n)
    responses = cd.read_responses(x, np.ones((5, 1)))
    counted = ~np.isnan(x).all(axis=1) & (weights > 0)
    parts = Examinees.of(responses, weights, -groups, threads).parts
    assert len(parts) == n_groups
    for group, part in enumerate(reversed(parts)):
        own = counted & (groups == group)
        assert np.array_equal(part.planes, responses.planes[:, own])
        assert np.allclose(part.weights, weights[own] / weights[counted].mean())


def test_one_whole_group_is_not_copied_and_weights_are_kept_from_later_change(example):
    responses, weights = cd.read_responses(example.responses, example.q), np.ones(len(example.responses))
    examinees = Examinees.of(responses, weights)
    weights[:] = 7
    assert np.shares_memory(examinees.parts[0].planes, responses.planes)
    assert examinees.weights.max() == 1


@pytest.mark.parametrize(("most", "least"), [(10_000, 50), (40, 300)])
def test_common_forms_are_those_of_a_group_by(dd, survey, monkeypatch, most, least):
    monkeypatch.setattr(forms, "MOST_FORMS", most)
    model, _, table = survey
    scores = table.filter(like="I").loc[lambda x: (x != 9).any(axis=1)]
    by_form = scores.replace(9, 0).sum(axis=1).groupby([scores[item] == 9 for item in scores])
    expected = sorted(np.bincount(totals).tolist() for _, totals in by_form if len(totals) >= least)
    for source in (table, dd.from_pandas(table, npartitions=9)):
        found = forms.common_forms(cd.evaluate(model, source, missing=9).evidence)
        assert sorted(np.trim_zeros(form.sizes, "b").tolist() for form in found) == expected


def test_long_parts_may_be_taken_in_pieces(survey, design, monkeypatch):
    model = cd.fit(survey[2], survey[1], "dina", starts=1, **design).model
    whole = tables(cd.evaluate(model, survey[2], **design))
    monkeypatch.setattr(cohort, "PIECE_ROWS", 1700)
    for name, table in tables(cd.evaluate(model, survey[2], **design)).items():
        pd.testing.assert_frame_equal(table, whole[name], rtol=1e-8)


def test_a_prevalence_that_the_data_cannot_tell_has_no_standard_error(fitted):
    sure = fitted.covariance()
    blind = replace(sure, proportions=1000 * sure.proportions)
    for tabulate in (estimates.skills, estimates.group_prevalences):
        assert tabulate(fitted.evidence, sure).se.notna().all()
        table = tabulate(fitted.evidence, blind)
        assert table.se.isna().all()
        assert set(table.note) == {"not identified"}
