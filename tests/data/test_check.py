"""The item analysis against textbook formulas, and the report of all problems at once."""

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd


@pytest.fixture(scope="module")
def raw(example):
    """The example's responses as choices, with their key."""
    random = np.random.default_rng(1)
    scores = example.responses
    right = random.integers(4, size=scores.shape[1])
    chosen = (right + (1 - scores.to_numpy()) * random.integers(1, 4, size=scores.shape)) % 4
    letters = np.array(list("ABCD"))
    return pd.DataFrame(letters[chosen], scores.index, scores.columns), pd.Series(
        letters[right], scores.columns
    )


def test_complete_data_give_the_textbook_figures(example):
    x = example.responses.astype(float)
    analysis = cd.item_analysis(x, example.q)
    total, k = x.sum(axis=1), x.shape[1]
    assert analysis.alpha == pytest.approx(k / (k - 1) * (1 - x.var().sum() / total.var()), rel=1e-12)
    np.testing.assert_allclose(analysis.items.proportion_right, x.mean(), rtol=1e-12)
    np.testing.assert_allclose(
        analysis.items.item_rest, [x[item].corr(total - x[item]) for item in x], rtol=1e-10
    )
    assert set(analysis.items.problem) == {""}


def test_with_gaps_the_rest_score_is_the_share_right_of_the_other_answers(example):
    x = example.responses.astype(float).mask(np.random.default_rng(0).random(example.responses.shape) < 0.3)
    x.iloc[0, 1:] = np.nan
    analysis = cd.item_analysis(x, example.q)
    expected = [x[item].corr(x.drop(columns=item).mean(axis=1)) for item in x]
    np.testing.assert_allclose(analysis.items.item_rest, expected, rtol=1e-10)
    assert analysis.items.answered.tolist() == x.count().tolist()
    assert analysis.alpha == pytest.approx(cd.item_analysis(example.responses, example.q).alpha, abs=0.02)


def test_distractors_match_a_count_by_hand(example, raw):
    choices, key = raw[0].copy(), raw[1]
    choices.iloc[:7, 2] = ""
    found = cd.item_analysis(cd.read_responses(choices, example.q, key=key), example.q).distractors
    rows = found[found.item == "I3"].set_index("choice")
    rest = (choices == key).drop(columns="I3").sum(axis=1)
    assert rows["count"].to_dict() == choices.I3.replace("", "(omitted)").value_counts().to_dict()
    assert list(rows.index[rows.key]) == [key["I3"]]
    for choice in "ABCD":
        assert rows.item_rest[choice] == pytest.approx((choice == choices.I3).corr(rest), rel=1e-10)


def test_a_key_error_is_shown_up_with_the_likely_answer(example, raw):
    choices, key = raw
    wrong = "A" if key["I5"] != "A" else "B"
    result = cd.check(choices, example.q, key={**key, "I5": wrong})
    problems = result.analysis.items.problem
    assert result.ok
    assert problems[problems != ""].to_dict() == {
        "I5": f"likely miskeyed: stronger examinees chose {key['I5']}, and the key says {wrong}"
    }
    assert "Item I5: likely miskeyed" in str(result)


def test_a_key_error_on_one_form_names_the_form(example, raw):
    choices, key = raw
    forms = {"X": key, "Y": {**key, "I2": "A" if key["I2"] != "A" else "B"}}
    result = cd.check(choices.assign(form=["X", "Y"] * 200), example.q, key=forms)
    assert "on form Y" in result.analysis.items.problem["I2"]


def test_reversed_constant_and_unseen_items_are_named(example):
    x = example.responses.assign(I1=1 - example.responses.I1, I2=1, I3=np.nan)
    problems = cd.item_analysis(x, example.q).items.problem
    assert [problem.split()[:3] for problem in problems[problems != ""]] == [
        ["likely", "miskeyed:", "it"],
        ["everyone", "got", "it"],
        ["nobody", "answered", "it,"],
    ]


def test_figures_that_one_examinee_cannot_give_are_nan(q):
    analysis = cd.item_analysis([1, 0, 1, 1], q)
    assert np.isnan(analysis.alpha) and analysis.items.item_rest.isna().all()
    assert "alpha undefined" in repr(analysis)


def test_all_problems_are_reported_at_once_with_row_and_column(save):
    q = save("item,add,carry\nI1,1,0\nI2,0,0\nI3,2,1\nI4,1,0\n", "q.csv")
    responses = save("id,I1,I2,I3,I_4\na,1,9,1,1\nb,1,0\na,0,1,x,1\n,1,1,1,1\nc,9,9,0,0\n")
    result = cd.check(responses, q)
    assert not result.ok
    assert [(problem.source, problem.row, problem.column) for problem in result.found] == [
        ("q.csv", 3, None),
        ("q.csv", 4, "add"),
        ("responses.csv", 3, None),
        ("responses.csv", None, "I4"),
        ("responses.csv", 5, "id"),
        ("responses.csv", 4, "id"),
        ("responses.csv", 6, "I1"),
        ("responses.csv", 2, "I2"),
        ("responses.csv", 6, "I2"),
        ("responses.csv", 4, "I3"),
    ]
    assert result.n_problems == len(result.problems) == 10
    assert result.analysis.items.answered.tolist() == [3, 2, 3, 0]


def test_a_flood_of_one_problem_is_counted_and_hides_no_other(q):
    x = np.ones((12_000, 4))
    x[:, 0], x[5, 3] = 9, 7
    result = cd.check(x, q)
    assert result.n_problems == 12_001
    assert "holds 7 for examinee 5" in str(result)
    assert len(str(result).splitlines()) < 60


def test_a_file_that_cannot_be_read_is_a_problem_too(q, tmp_path):
    result = cd.check(tmp_path / "absent.csv", q)
    assert (result.ok, result.analysis) == (False, None)
    assert "no file" in str(result)
