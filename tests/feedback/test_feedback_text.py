import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogdiag as cd
from cogdiag.study.starter import EXAMPLE

SKILLS = ["add", "carry", "borrow"]
ITEMS = [f"{skill}{n}" for skill in SKILLS for n in (1, 2)]
WORDS = {
    "levels": {"low": {"descriptor": "LOW-TEXT."}, "high": {"descriptor": "HIGH-TEXT.", "label": "Top"}},
    "skills": {
        skill: {"mastered": f"CAN-{skill}.", "practise": f"DO-{skill}.", "example": f"EG-{skill}?"}
        for skill in SKILLS
    },
}


@pytest.fixture(scope="module")
def model():
    """Independent skills with two items each, so that a skill's probability can be worked out by hand."""
    q = pd.DataFrame(np.repeat(np.eye(3, dtype=int), 2, axis=0), ITEMS, SKILLS)
    profiles = {f"{number:03b}": 1 / 8 for number in range(8)}
    built = cd.Model.from_probabilities(q, {item: {"0": 0.2, "1": 0.8} for item in ITEMS}, profiles)
    return built.with_levels(cd.Levels(["low", "high"], [4], (0, 6), ITEMS))


def answers(*rows):
    cells = [[np.nan if mark == "." else int(mark) for mark in row.replace(" ", "")] for row in rows]
    return pd.DataFrame(cells, columns=ITEMS)


def lines(model, row, words=WORDS, **options):
    return cd.diagnose(model, answers(row), words, blanks="not_given", **options).text.iloc[0].split("\n")


def test_the_level_comes_first_then_strengths_then_next_steps(model):
    assert lines(model, "11 00 11") == [
        "Your level: Top. HIGH-TEXT.",
        "Your strengths: CAN-add. CAN-borrow.",
        "Your next steps: DO-carry. Try this: EG-carry?",
    ]


def test_all_skills_and_none_both_read_well(model):
    assert lines(model, "11 11 11")[2].startswith("Your next steps: You showed every skill")
    level, steps = lines(model, "00 00 00")
    assert level == "Your level: low. LOW-TEXT."
    assert steps.startswith("Your next steps: No skill shows as secure")
    assert all(f"DO-{skill}" in steps for skill in SKILLS)


def test_a_tied_skill_and_an_untouched_one_are_told_apart_and_neither_is_claimed(model):
    diagnosis = cd.diagnose(model, answers("11 10 .."), WORDS, blanks="not_given")
    assert diagnosis.status.iloc[0].tolist() == ["mastered", "undecided", "not_assessed"]
    no_level, strengths, unclear, absent = diagnosis.text.iloc[0].split("\n")
    assert no_level.startswith("No level")
    assert strengths == "Your strengths: CAN-add."
    assert unclear.startswith("Not clear yet: carry.")
    assert absent.startswith("Not assessed: borrow.")


def test_an_untouched_skill_is_not_inferred_from_the_others(example):
    responses = pd.DataFrame(1.0, ["x"], example.q.index).mask([example.q.syntax == 1])
    diagnosis = cd.diagnose(example.model, responses, undecided=0.45)
    assert diagnosis.scores.p_syntax.iloc[0] > 0.7
    assert diagnosis.status.syntax.iloc[0] == "not_assessed"


def test_a_skill_that_the_test_cannot_see_without_another_is_not_decided():
    q = pd.DataFrame({"base": [1, 1, 1, 1], "top": [0, 0, 1, 1]}, list("abcd"))
    parameters = {item: {"guess": 0.1, "slip": 0.1} for item in q.index}
    dina = cd.Model.from_parameters(
        q, parameters, dict.fromkeys(["00", "10", "01", "11"], 0.25), model="dina"
    )
    diagnosis = cd.diagnose(dina, [[0, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, np.nan]])
    assert 0.49 < diagnosis.scores.p_top[0] < 0.5
    assert diagnosis.status.top.tolist() == ["undecided", "practise", "mastered"]
    assert diagnosis.status.base.tolist() == ["practise", "mastered", "mastered"]
    ordered = cd.Model.from_parameters(q, parameters, {"00": 0.1, "10": 0.1, "11": 0.8}, model="dina")
    assert cd.diagnose(ordered, [[0, 0, 0, 1]]).status.top.tolist() == ["practise"]


def test_someone_with_no_answers_is_told_so_and_nothing_else(model):
    assert lines(model, ".. .. ..") == ["We have no answers from you, so there is nothing to report yet."]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({}, "mastered"),
        ({"undecided": 0.29}, "mastered"),
        ({"undecided": 0.31}, "undecided"),
        ({"threshold": {"add": 0.85}}, "practise"),
        ({"threshold": {"add": 0.85}, "undecided": 0.1}, "undecided"),
    ],
)
def test_the_band_lies_around_each_skills_threshold(model, options, status):
    one_right = answers("1. 11 11")  # 0.8 / (0.8 + 0.2)
    assert cd.diagnose(model, one_right, blanks="wrong", **options).status["add"].iloc[0] == status


@given(st.lists(st.text("01.", min_size=6, max_size=6), min_size=1, max_size=12))
def test_a_sentence_appears_exactly_when_the_answers_support_it(model, rows):
    texts = cd.diagnose(model, answers(*rows), WORDS, blanks="wrong").text
    for row, text in zip(rows, texts, strict=True):
        for k, skill in enumerate(SKILLS):
            lead = row[2 * k : 2 * k + 2].count("1") - row[2 * k : 2 * k + 2].count("0")
            assert (f"CAN-{skill}" in text, f"DO-{skill}" in text) == (lead > 0, lead < 0)
        assert ("HIGH-TEXT" in text) == (row.count("1") >= 4)


def test_many_skills_give_the_same_texts_together_as_alone():
    q = pd.DataFrame(np.eye(11, dtype=int), [f"i{k}" for k in range(11)], [f"s{k}" for k in range(11)])
    profiles = {f"{number:011b}": 1 / 2048 for number in range(2048)}
    wide = cd.Model.from_probabilities(q, {item: {"0": 0.2, "1": 0.8} for item in q.index}, profiles)
    responses = cd.simulate(wide, 200)
    for (_, row), text in zip(responses.iterrows(), cd.diagnose(wide, responses).text, strict=True):
        assert [f"mastered {skill}." in text for skill in q.columns] == (row == 1).tolist()


def test_the_relative_view_ranks_skills_and_claims_no_mastery(model):
    diagnosis = cd.diagnose(
        model, answers("11 10 00", "00 00 00", "11 .. 00"), WORDS, view="relative", blanks="wrong"
    )
    assert diagnosis.status.to_numpy().tolist() == [
        ["stronger", "middle", "weaker"],
        ["middle"] * 3,
        ["stronger", "not_assessed", "weaker"],
    ]
    expected = [np.array([16 / 17, 1 / 2, 1 / 17]) / 1.5, [1 / 3] * 3, [16 / 17, np.nan, 1 / 17]]
    np.testing.assert_allclose(diagnosis.shares, expected)
    assert not any(word in text for text in diagnosis.text for word in ("CAN-", "aster", "secure"))
    assert "none of your skills stands out" in diagnosis.text.iloc[1]


def test_skills_are_reported_in_the_order_of_the_descriptors(model):
    words = WORDS | {"skills": dict(reversed(WORDS["skills"].items()))}
    assert lines(model, "11 00 11", words)[1] == "Your strengths: CAN-borrow. CAN-add."
    assert lines(model, "11 00 00", words)[1] == "Your strengths: CAN-add."


def test_the_chinese_example_has_no_english_heading(example):
    text = cd.diagnose(example.model, example.responses[:60], EXAMPLE / "descriptors.zh.toml").text
    assert all(line[0] > "\u4e00" for feedback in text for line in feedback.split("\n"))


def test_any_language_can_set_its_headings(model):
    wording = {"level": "Dein Niveau", "strengths": "Stärken", "colon": " - "}
    words = cd.read_descriptors(WORDS | {"language": "de", "wording": wording})
    assert lines(model, "11 11 00", words)[:2] == [
        "Dein Niveau - Top. HIGH-TEXT.",
        "Stärken - CAN-add. CAN-carry.",
    ]
    assert "next_steps" in words.untranslated
    assert "strengths" not in words.untranslated


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"undecided": 0.5}, "from 0 to below 0.5"),
        ({"undecided": (0.4, 0.6)}, "give 0.1"),
        ({"undecided": 0.1, "view": "relative"}, "applies to"),
        ({"view": "relativ"}, "Did you mean 'relative'"),
    ],
)
def test_bad_options_are_refused(model, options, message):
    with pytest.raises(cd.DataError, match=message):
        cd.diagnose(model, answers("11 11 11"), **options)
