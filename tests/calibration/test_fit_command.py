"""The designs and the standard errors of `cogdiag fit`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cogdiag as cd
from cogdiag.calibration.surveys import spelt_out
from cogdiag.cli import main

EXAMPLE = cd.example(600)
ROWS = np.arange(600)
TABLE = EXAMPLE.responses.assign(w=1.0 + ROWS % 3, region=np.where(ROWS % 2, "north", "south"))
REPLICATES = pd.DataFrame({f"rep{n + 1:02}": TABLE.w * np.where(n == ROWS % 11, 0.3, 1.7) for n in range(11)})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.join(REPLICATES).assign(bad=np.where(ROWS == 4, -1, 1)).to_csv("r.csv")
    EXAMPLE.q.to_csv("q.csv")
    return lambda options: main(
        ["fit", "r.csv", "q.csv", "--model", "dina", "--starts", "1", *options.split()]
    )


def fitted(**options):
    return cd.fit(TABLE, EXAMPLE.q, "dina", starts=1, **options)


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("--profiles 0000,1000 --profiles 1111", {"profiles": ["0000", "1000", "1111"]}),
        ("--order 3", {"distribution": cd.LogLinear(order=3)}),
        ("--distribution higher_order --slopes rasch", {"distribution": cd.HigherOrder(slopes="rasch")}),
        ("--proportions 0000=0.4,1111=0.6", {"distribution": {"0000": 0.4, "1111": 0.6}}),
    ],
)
def test_skill_structures(run, options, keywords):
    assert run(f"{options} --out m.json") == 0
    expected = fitted(**keywords).model
    pd.testing.assert_series_equal(cd.load("m.json").profile_proportions, expected.profile_proportions)
    assert cd.load("m.json").specification.distribution == expected.specification.distribution


@pytest.mark.parametrize(
    ("options", "se"),
    [
        ("", "opg_complete"),
        ("--se opg_items", "opg_items"),
        ("--replicates rep01..rep11 --replicate-method fay --fay 0.3", cd.Replicates(REPLICATES, "fay", 0.3)),
    ],
)
def test_tables_hold_the_standard_errors(run, capsys, options, se):
    assert run(f"--weights w --groups region --parameters p.csv --prevalences s.csv {options}") == 0
    fit, skills = fitted(weights="w", groups="region"), pd.read_csv("s.csv")
    columns = ["item", "parameter", "estimate", "se"]
    pd.testing.assert_frame_equal(pd.read_csv("p.csv")[columns], fit.item_parameters(se=se)[columns])
    assert skills.group.fillna("").tolist() == [""] * 4 + ["north", "south"] * 4
    expected = pd.concat([fit.skills(se=se), fit.group_prevalences(se=se)])
    np.testing.assert_allclose(skills[["prevalence", "se"]], expected[["prevalence", "se"]], rtol=1e-5)
    assert ("rep01" in capsys.readouterr().out) == isinstance(se, str)  # As an unused column.


def test_prevalences_without_groups(run):
    assert run("--prevalences s.csv") == 0
    np.testing.assert_allclose(pd.read_csv("s.csv", index_col="skill").se, fitted().skills().se)


def test_ranges_of_names():
    assert spelt_out(["a", "W9..W11", "r2_08..10"]) == ["a", "W9", "W10", "W11", "r2_08", "r2_09", "r2_10"]


JK = "--parameters p.csv --replicate-method jk1 --replicates"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--order 3 --slopes rasch", "--order is for a loglinear distribution, and --slopes is not"),
        ("--order 3 --distribution saturated", "--distribution saturated is not"),
        ("--order 0", "must be 1, 2 or 3"),
        ("--proportions 0000,1111", "each profile once"),
        ("--proportions 0000=0.5,0000=0.5,1111=0.5", "each profile once"),
        ("--profiles 00,11", "'00'"),
        ("--replicates rep01,rep02 --parameters p.csv", "needs --replicate-method"),
        ("--replicate-method jk1", "Give --replicates"),
        ("--se bootstrap", "Give --parameters or --prevalences"),
        (f"{JK} rep01..11 --fay 0.3", "--fay needs"),
        (f"{JK} rep01..11 --se bootstrap", "not both"),
        (f"{JK} rep01..11 --replicate-scale 0", "scale=0"),
        (f"{JK} rep01..11 --scheduler unused", "Leave out --scheduler"),
        (f"{JK} rep01..12", "no column 'rep12'"),
        (f"{JK} rep01..11,rep05..01", "runs backwards"),
        (f"{JK} rep01", "two or more columns"),
        (f"{JK} rep01,rep02,REP01", "each once"),
        (f"{JK} w,rep01,rep02 --weights w", "without the full weights"),
        (f"{JK} rep01,bad", "'sim0005' has the weight '-1'"),
        ("--parameters p.csv --prevalences ./p.csv", "a file of its own"),
        ("--parameters p.doc", "End its name with"),
        ("--parameters r.csv", "one of the input files"),
    ],
)
def test_bad_options_are_explained_before_anything_is_written(run, capsys, options, message):
    assert run(f"--out m.json {options}") == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["q.csv", "r.csv"]
