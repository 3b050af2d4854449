import warnings
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.errors import DataError, listing

_Names = Annotated[list[str] | None, Parameter(consume_multiple=True, negative=())]
_Switch = Annotated[bool, Parameter(negative=())]

_POLICY = {"statistic", "rounding", "shift", "shift_se"}
_ANGOFF = {*_POLICY, "scale", "items", "impute", "remove_flagged", "feedback"}
_OWN_OPTIONS = {
    "modified": _ANGOFF,
    "yes-no": _ANGOFF,
    "extended": _ANGOFF,
    "bookmark": {*_POLICY, "items", "rp", "marks", "location"},
    "profiles": {"skip_unjudged"},
}
_MODEL_FILE = "model_with_levels.json"
_TABLES = {
    "": ["cuts", "rounds", "panelists", "agreement", "reversals", "booklet", "profiles"],
    "screening_": ["panelists", "cuts"],
    "feedback_": ["panelists", "items", "frequencies"],
    "classification_": ["overall", "levels", "cuts", "accuracy_table", "consistency_table"],
}


def cuts(
    ratings: Path,
    /,
    *,
    scale: float | None = None,
    method: Literal["modified", "yes-no", "extended", "bookmark", "profiles"] = "modified",
    out: Path | None = None,
    round: int | None = None,
    levels: _Names = None,
    drop: _Names = None,
    remove_flagged: _Switch = False,
    impute: _Switch = False,
    feedback: _Switch = False,
    statistic: Literal["mean", "median"] | None = None,
    rounding: Literal["nearest", "up", "down", "none"] | None = None,
    shift: float | None = None,
    shift_se: float | None = None,
    items: Path | None = None,
    responses: Path | None = None,
    scores: Path | None = None,
    blanks: Literal["wrong", "not_given"] | None = None,
    reliability: float | None = None,
    classification: Literal["livingston-lewis", "bbclass", "hanson-brennan"] | None = None,
    rp: float | None = None,
    marks: Literal["last_mastered", "first_not_mastered"] | None = None,
    location: Literal["last_mastered", "first_not_mastered", "midpoint"] | None = None,
    model: Path | None = None,
    skip_unjudged: _Switch = False,
    encoding: str = "utf-8",
) -> None:
    """Turn a panel's ratings into levels, screen the panel, and estimate how reliable the levels are.

    Parameters
    ----------
    ratings
        Columns panelist, item and rating, or panelist and a column per item; also level and round if there
        are several. For bookmark, panelist and page. For profiles, panelist, profile and level.
    scale
        The highest possible rating: 100 for percentages, 1 for proportions.
    method
        One of three kinds of Angoff rating, bookmarks, or judgements of skill profiles.
    out
        A folder for levels.json and the tables, as CSV.
    round
        The round that gives the cuts. By default, the last.
    levels
        The names from low to high, the lowest included. By default they are ordered by their cuts.
    drop
        Panelists to leave out.
    remove_flagged
        Leave out the panelists whose infit or outfit is above 1.5.
    impute
        Fill in missing ratings instead of refusing them.
    feedback
        Print the tables that the panel discusses between rounds.
    statistic
        How the panelists' cuts are pooled. By default the mean, and for bookmark the median.
    rounding
        By default, to the nearest score.
    shift
        Score points to add to each cut before rounding.
    shift_se
        Standard errors of the panel to add to each cut before rounding.
    items
        A row per item. For Angoff, any of maximum, weight and p_value. For bookmark, difficulty and any of
        discrimination, guessing and step.
    responses
        Examinees' item scores, for the share at each level, item difficulty and coefficient alpha.
    scores
        Examinees' totals instead: a column score or total, with a frequency or weight if there is one.
    blanks
        What blanks in the examinees' answers are.
    reliability
        Of the totals. By default, coefficient alpha of the responses.
    classification
        How accuracy and consistency are estimated. By default, livingston-lewis.
    rp
        For bookmark, the response probability. By default, 2/3.
    marks
        For bookmark, what the recorded page is. By default, last_mastered.
    location
        For bookmark, where the cut lies. By default, last_mastered.
    model
        The form's saved model, which profiles need. A copy that holds the levels goes to the --out folder.
    skip_unjudged
        For profiles, leave out those that nobody judged.
    encoding
        Of the text files.
    """
    given = {name: value for name, value in locals().items() if value is not None and value is not False}
    own = _own_options(method, given)
    common = {"round": round, "levels": levels, "drop": drop or (), "encoding": encoding}
    shown: list[object] = []
    results: dict[str, Any] = {}
    # Whatever is warned of stands in the printed notes too.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        calibrated = cd.load(model) if model else None
        standard = _standard(ratings, method, own, common, calibrated)
        if isinstance(standard, cd.Panel):
            try:
                results["screening_"] = screening = standard.screen()
            except DataError as reason:
                if remove_flagged:
                    raise
                shown.append(f"The panel was not screened. {reason}")
            else:
                standard = screening.remove() if remove_flagged else standard
                advice = (
                    "" if remove_flagged or not screening.flagged else "\n\nTo remove them: --remove-flagged"
                )
                shown.append(f"{screening}{advice}")
        examinees = _examinees(standard.levels, given)
        if isinstance(standard, cd.Panel):
            standard = _with_difficulty(standard, examinees) if responses else standard
            results["feedback_"] = standard.feedback()
            shown += [results["feedback_"]] if feedback else []
        impact = standard.impact(**examinees) if examinees else None
        if responses or reliability is not None or classification:
            results["classification_"] = _classify(standard.levels, examinees, reliability, classification)
    calibrated = calibrated and calibrated.with_levels(standard.levels)
    if out:
        _write(out, {"": standard, **results}, impact, calibrated)
    _print([standard, *shown], impact, results.get("classification_"))


def _own_options(method: str, given: dict[str, Any]) -> dict[str, Any]:
    """The options that belong to the method, after refusing any that would have no effect."""
    for name in given:
        if name not in _OWN_OPTIONS[method] and any(name in own for own in _OWN_OPTIONS.values()):
            raise DataError(f"--{name.replace('_', '-')} does not apply to --method {method}; leave it out.")
    if (needed := {"bookmark": "items", "profiles": "model"}.get(method)) and needed not in given:
        raise DataError(f"--method {method} needs --{needed}.")
    if {"responses", "scores"} <= set(given):
        raise DataError("Give --responses or --scores, not both.")
    if {"reliability", "classification", "blanks"} & set(given) and not {"responses", "scores"} & set(given):
        raise DataError("--reliability, --classification and --blanks need --responses or --scores.")
    return {
        name: given[name] for name in _OWN_OPTIONS[method] - {"remove_flagged", "feedback"} if name in given
    }


def _standard(ratings: Path, method: Any, own: dict[str, Any], common: dict[str, Any], model: Any) -> Any:
    from cogdiag.standards.files import read_item_options

    if method == "bookmark":
        return cd.bookmark(ratings, **own, **common)
    if method == "profiles":
        unjudged: Any = "skip" if "skip_unjudged" in own else "error"
        return cd.profile_cuts(ratings, model, unjudged=unjudged, **common)
    if "items" in own:
        from_file = read_item_options(own.pop("items"), common["encoding"])
        if "scale" in from_file and "scale" in own:
            raise DataError("Give --scale or a column maximum in --items, not both.")
        own |= from_file
    missing: Any = "impute" if own.pop("impute", False) else "error"
    return cd.angoff(ratings, method=method.replace("-", "_"), missing=missing, **own, **common)


def _examinees(levels: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The examinees, as keywords of `impact`."""

    from cogdiag.model.levels import read_item_scores
    from cogdiag.standards.files import read_totals

    blanks = given.get("blanks")
    if "scores" in given:
        totals, weights = read_totals(given["scores"], levels, blanks, given["encoding"])
        return {"scores": totals, "weights": weights}
    if "responses" not in given:
        return {}
    return {"scores": read_item_scores(given["responses"], levels.items, given["encoding"]), "blanks": blanks}


def _with_difficulty(panel: Any, examinees: dict[str, Any]) -> Any:
    from cogdiag.standards.files import observed_p_values

    if panel.p_values is not None:
        return panel
    return replace(panel, p_values=observed_p_values(examinees["scores"], panel.levels, examinees["blanks"]))


def _classify(levels: Any, examinees: dict[str, Any], reliability: float | None, method: str | None) -> Any:
    if method == "hanson-brennan":
        return cd.hanson_brennan(cuts=levels, reliability=reliability, **examinees)
    convention: Any = "bbclass" if method == "bbclass" else "half_point"
    return cd.livingston_lewis(cuts=levels, reliability=reliability, convention=convention, **examinees)


def _write(folder: Path, results: dict[str, Any], impact: Any, model: Any) -> None:
    import msgspec
    import pandas as pd

    from cogdiag.data.output import replacing, write_table

    tables = {
        f"{prefix}{name}": table
        for prefix, result in results.items()
        for name in _TABLES[prefix]
        if (table := getattr(result, name, None)) is not None
    }
    tables |= {} if impact is None else {"impact": impact}
    files = {f"{name}.csv" for name in tables} | ({_MODEL_FILE} if model else set())
    ours = [
        _MODEL_FILE,
        "impact.csv",
        *(f"{prefix}{name}.csv" for prefix in _TABLES for name in _TABLES[prefix]),
    ]
    # Only an earlier run's files are replaced, and none may stay behind to describe other cuts.
    replaceable = files if (folder / "levels.json").exists() else set()
    if in_the_way := [name for name in ours if name not in replaceable and (folder / name).exists()]:
        raise DataError(
            f"{folder} holds {listing(in_the_way)} from other work. Choose another --out, or move them."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    for name, table in tables.items():
        write_table(pd.DataFrame(table), folder / f"{name}.csv")
    if model:
        model.save(folder / _MODEL_FILE)
    with replacing(folder / "levels.json") as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(results[""].levels)) + b"\n")


def _print(results: list[object], impact: Any, classification: Any) -> None:
    from cogdiag.display import page, section

    shares = "" if impact is None else section("Examinees at each level", impact)
    hint = "" if impact is None else "For the accuracy and consistency of the levels, add --reliability."
    print(page(*map(str, results), shares, str(classification or hint)))
