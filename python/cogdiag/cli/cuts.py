import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import cogdiag as cd
from cogdiag.cli.reading import DEFAULT_READING, Reading
from cogdiag.cli.report import changed_options
from cogdiag.errors import DataError, listing

if TYPE_CHECKING:
    import pandas as pd

_Names = Annotated[list[str] | None, Parameter(consume_multiple=True, negative=())]
_Switch = Annotated[bool, Parameter(negative=())]

_MODEL_FILE, _LEVELS_FILE = "model_with_levels.json", "levels.json"
_TABLES = {
    "screening": ["panelists", "cuts"],
    "feedback": ["panelists", "items", "frequencies"],
    "classification": ["overall", "levels", "cuts", "accuracy_table", "consistency_table"],
}
_FLAGS = {"missing": "--impute", "unjudged": "--skip-unjudged"}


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
    weights: str | None = None,
    scores: Path | None = None,
    blanks: Literal["wrong", "not_given"] | None = None,
    reliability: float | None = None,
    classification: Literal["livingston-lewis", "bbclass", "hanson-brennan"] | None = None,
    rp: float | None = None,
    marks: Literal["last_mastered", "first_not_mastered"] | None = None,
    location: Literal["last_mastered", "first_not_mastered", "midpoint"] | None = None,
    model: Path | None = None,
    skip_unjudged: _Switch = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Turn a panel's ratings into levels, screen the panel, and estimate how reliable the levels are.

    Parameters
    ----------
    ratings
        Columns panelist, item and rating, or panelist and a column per item; also level and round if there
        are several. For bookmark, panelist and page. For profiles, panelist, profile and level.
    scale
        The highest possible rating: 100 for percentages, 1 for proportions. For the extended method,
        by default the top scores of --model.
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
    weights
        The column of the responses that holds sampling weights.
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
    """
    from cogdiag.display import page, section
    from cogdiag.standards.methods import set_standard

    if responses and scores:
        raise DataError("Give --responses or --scores, not both.")
    if (reliability is not None or classification or blanks) and not (responses or scores):
        raise DataError("--reliability, --classification and --blanks need --responses or --scores.")
    if (weights or changed_options(reading).keys() - {"encoding"}) and not responses:
        raise DataError("--weights and the options for reading the responses need --responses.")
    if feedback and method in ("bookmark", "profiles"):
        raise DataError(f"--feedback does not apply to the method {method!r}. Leave it out.")
    options = {
        "scale": scale,
        "round": round,
        "levels": levels,
        "drop": drop,
        "remove_flagged": remove_flagged or None,
        "missing": "impute" if impute else None,
        "statistic": statistic,
        "rounding": rounding,
        "shift": shift,
        "shift_se": shift_se,
        "items": items,
        "rp": rp,
        "marks": marks,
        "location": location,
        "unjudged": "skip" if skip_unjudged else None,
        "encoding": reading.encoding,
    }
    name: Any = method.replace("-", "_")
    results: dict[str, Any] = {}
    shown = []
    # Whatever is warned of stands in the printed notes too.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        calibrated = cd.load(model) if model else None
        standard = set_standard(
            ratings,
            name,
            {key: value for key, value in options.items() if value is not None},
            lambda key: _FLAGS.get(key, f"--{key.replace('_', '-')}"),
            calibrated,
            calibrated.top_scores if calibrated else None,
        )
        examinees = _examinees(standard.levels, responses, scores, weights, blanks, reading)
        if isinstance(standard, cd.Panel):
            if responses:
                standard = standard.with_difficulty(
                    examinees["scores"], weights=examinees["weights"], blanks=blanks
                )
            try:
                results["screening"] = screening = standard.screening or standard.screen()
            except DataError as reason:
                shown.append(f"The panel was not screened. {reason}")
            else:
                kept = screening.flagged and not remove_flagged
                shown += [str(screening), "To remove them: --remove-flagged" if kept else ""]
            results["feedback"] = standard.feedback()
            shown.append(str(results["feedback"]) if feedback else "")
        tables = standard.tables
        if examinees:
            tables["impact"] = standard.impact(**examinees)
            shown.append(section("Examinees at each level", tables["impact"]))
        if responses or reliability is not None or classification:
            results["classification"] = _classify(standard.levels, examinees, reliability, classification)
            shown.append(str(results["classification"]))
        elif examinees:
            shown.append("For the accuracy and consistency of the levels, add --reliability.")
    calibrated = calibrated and calibrated.with_levels(standard.levels)
    if out:
        tables |= {f"{part}_{own}": getattr(results[part], own) for part in results for own in _TABLES[part]}
        _write(out, tables, standard.levels, calibrated)
    print(page(str(standard), *shown))


def _examinees(
    levels: "cd.Levels",
    responses: Path | None,
    scores: Path | None,
    weights: str | None,
    blanks: Literal["wrong", "not_given"] | None,
    reading: Reading,
) -> dict[str, Any]:
    """The examinees, as keywords of `impact`."""
    from cogdiag.standards.classification.totals_file import read_totals

    if scores:
        totals, frequencies = read_totals(scores, levels, blanks, reading.encoding)
        return {"scores": totals, "weights": frequencies}
    if responses:
        options = changed_options(reading) | ({"carry": weights} if weights else {})
        return {"scores": levels.form.read(responses, **options), "weights": weights, "blanks": blanks}
    return {}


def _classify(levels: Any, examinees: dict[str, Any], reliability: float | None, method: str | None) -> Any:
    if method == "hanson-brennan":
        return cd.hanson_brennan(cuts=levels, reliability=reliability, **examinees)
    convention: Any = "bbclass" if method == "bbclass" else "half_point"
    return cd.livingston_lewis(cuts=levels, reliability=reliability, convention=convention, **examinees)


def _write(
    folder: Path, tables: dict[str, "pd.DataFrame"], levels: "cd.Levels", model: "cd.Model | None"
) -> None:
    import msgspec
    import pandas as pd

    from cogdiag.data.output import replacing, write_table

    files = {f"{name}.csv" for name in tables} | ({_MODEL_FILE} if model else set())
    possible = {"impact", *cd.Panel.TABLES, *cd.Bookmark.TABLES, *cd.ProfileCuts.TABLES}
    possible |= {f"{part}_{name}" for part, names in _TABLES.items() for name in names}
    ours = [_MODEL_FILE, *(f"{name}.csv" for name in sorted(possible))]
    # Only an earlier run's files are replaced, and none may stay behind to describe other cuts.
    replaceable = files if (folder / _LEVELS_FILE).exists() else set()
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
    with replacing(folder / _LEVELS_FILE) as scratch:
        scratch.write_bytes(msgspec.json.format(msgspec.json.encode(levels)) + b"\n")
