import pytest

import cogdiag as cd
from cogdiag.feedback.descriptors import built_in_wording
from cogdiag.study.starter import EXAMPLE

GOOD = '[levels.A]\ndescriptor = "Été"\n[skills.add]\nmastered = "Yes."\npractise = "Try."\n'


def read(tmp_path, text, saved_as="utf-8", **options):
    (tmp_path / "words.toml").write_bytes(text.encode(saved_as))
    return cd.read_descriptors(tmp_path / "words.toml", **options)


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_are_read_as_editors_save_them(tmp_path, saved_as, newline):
    assert read(tmp_path, GOOD.replace("\n", newline), saved_as) == read(tmp_path, GOOD)


def test_a_legacy_encoding_is_declared_and_never_guessed(tmp_path):
    assert read(tmp_path, GOOD, "cp1252", encoding="cp1252").levels["A"].descriptor == "Été"
    with pytest.raises(cd.DataError, match=r"Line 2 of words\.toml"):
        read(tmp_path, GOOD, "cp1252")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("practise", "practice"), r"'practice' under \[skills.add\]. Did you mean 'practise'"),
        (GOOD.replace("[skills", "[skill"), "Did you mean 'skills'"),
        (GOOD.replace('mastered = "Yes."', ""), r"needs the key 'mastered' under \[skills.add\]"),
        (GOOD.replace('"Yes."', '" "'), r"mastered = ' ' under \[skills.add\]"),
        (GOOD.replace('"Yes."', "3"), "must be text in quotes"),
        (GOOD.replace('"Yes."', "“Yes.”"), "(?s)line 4.*straight quotes"),
        (GOOD + 'language = "de"', "It belongs at the top"),
        ('language = "German"\n' + GOOD, "Give a code"),
        (GOOD + '[wording]\nstrenghts = "x"', "Did you mean 'strengths'"),
        (GOOD + '[wording]\nscore_out_of = "{scor}"', r"Use \{score\}, \{maximum\}"),
        (GOOD.replace("mastered =", "mastered\N{NO-BREAK SPACE}="), "special space"),
        ("# nothing", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place_and_the_way_out(tmp_path, text, message):
    with pytest.raises(cd.DataError, match=message):
        read(tmp_path, text)


def test_entries_are_matched_whatever_their_case_and_a_gap_is_refused(tmp_path):
    descriptors = read(tmp_path, GOOD)
    assert descriptors.for_test(["Add"], ["a"]).skills["Add"].mastered == "Yes."
    with pytest.raises(cd.DataError, match=r"no sections for the skill 'adds'.*misspelt as 'add'"):
        descriptors.for_test(["adds"], [])
    with pytest.raises(cd.DataError, match="level 'B'"):
        descriptors.for_test(["add"], ["A", "B"])


def test_english_and_chinese_say_the_same_things():
    assert built_in_wording("zh").keys() == built_in_wording("en").keys()
    english, chinese = (cd.read_descriptors(EXAMPLE / f"descriptors{tag}.toml") for tag in ("", ".zh"))
    assert [*english.skills, *english.levels] == [*chinese.skills, *chinese.levels]
