"""The technical report's chapters on the model and its diagnosis (Li, Hunter & Lei, 2016)."""

import pandas as pd

from cogdiag.calibration import summary
from cogdiag.calibration.resampling import Replicates
from cogdiag.calibration.result import Errors, Fit
from cogdiag.data.analysis import item_analysis
from cogdiag.data.description import describe
from cogdiag.errors import listing
from cogdiag.feedback.agreement import by_number_of_skills, describe_hints, prerequisite_hints
from cogdiag.model import patterns
from cogdiag.model.distributions import HigherOrder, LogLinear
from cogdiag.model.scoring import Rule, Threshold
from cogdiag.report import model_plots as plots
from cogdiag.report.exhibits import Chapter
from cogdiag.report.printing import model_label
from cogdiag.selection.comparison import Comparison
from cogdiag.selection.identifiability import check_q
from cogdiag.selection.validation import validate_q

ALPHA = 0.05
MOST_RMSEA2, MOST_SRMSR = 0.045, 0.05
LEAST_SKILL_ACCURACY = 0.8

_PAIRS_SHOWN, _PROFILES_SHOWN = 10, 64
_RELATIVE = ["n_item_parameters", "n_parameters", "deviance", "aic", "bic", "effective_aic", "effective_bic"]
_TESTS = ["lr", "lr_df", "lr_p", "lr_bootstrap_p"]
_ABSOLUTE = ["m2", "m2_df", "m2_p", "rmsea2", "srmsr", "madcor", "madres", "mx2", "madq3"]


def _commonest(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.loc[sorted(table[column].nlargest(_PROFILES_SHOWN).index, key=by_number_of_skills)]


def data(fit: Fit) -> Chapter:
    chapter, model = Chapter("The data"), fit.model
    chapter.overview.append(
        f"{fit.n_examinees:,} examinees, {len(model.top_scores):,} items and {len(model.skills)} skills: "
        f"{listing(model.skills, 20)}."
    )
    groups = fit.flags().groupby(["kind", "problem"], sort=False)["name"].agg(list)
    chapter.find(
        "item_success_figure",
        (
            f"{kind.title()} {listing(names, 30)}: {problem}."
            for (kind, problem), names in zip(groups.index, groups, strict=True)
        ),
    )
    # The page may go to a reviewer, so examinees with no answers are counted and not named.
    notes = [line for line in describe(fit.responses) if not line.startswith("Examinees with no answers")]
    if absent := int((fit.responses.counts[0] == 0).sum()):
        chapter.find("item_analysis", [f"Examinees with no answers, who are not scored: {absent:,}."])
    with chapter.attempt("item_analysis"):
        analysis = item_analysis(fit.responses, model.specification.q)
        chapter.table("item_analysis", analysis.items, f"Coefficient alpha is {analysis.alpha:.3f}.", *notes)
        if len(analysis.distractors):
            chapter.appendix["distractors"] = analysis.distractors.set_index("item")
    return chapter


def choice(comparison: Comparison, fit: Fit) -> Chapter:
    chapter, table, reference = Chapter("Choosing a model"), comparison.table, comparison.reference
    chapter.overview.append(comparison.reason)
    if comparison.fits[comparison.recommended] is not fit:
        used = summary.title(fit.model)
        chapter.find(
            "relative_fit", [f"The {used} is in use, though {comparison.recommended} is recommended."]
        )
    notes = table["note"][table["note"] != ""]
    chapter.table(
        "relative_fit",
        table.filter(_RELATIVE + _TESTS),
        f"The tests are against {model_label(reference)}.",
        *(
            f"For {listing(map(model_label, names.index))}: {note}"
            for note, names in notes.groupby(notes, sort=False)
        ),
    )
    chapter.table("absolute_fit_by_model", table.filter(_ABSOLUTE))
    chapter.table(
        "profiles_by_model",
        _commonest(comparison.profiles, reference).rename_axis(columns="model"),
        labelled=True,
    )
    chapter.figure("profiles_figure", lambda: plots.plot_profiles(comparison))
    if len(table) > 1:
        against = f"The reference is {model_label(reference)}."
        chapter.table("profile_distance", table[["root_sum_squares"]].drop(reference), against)
        chapter.table(
            "kappa",
            comparison.kappa.drop(columns=reference).rename_axis(columns="model"),
            against,
            labelled=True,
        )
    prevalences = {name: own.model.prevalence for name, own in comparison.fits.items()}
    chapter.table(
        "prevalence_by_model", pd.DataFrame(prevalences).rename_axis(columns="model"), labelled=True
    )
    chapter.appendix |= {"comparison": table, "profiles_by_model": comparison.profiles}
    return chapter


def absolute_fit(fit: Fit) -> Chapter:
    chapter, figures = Chapter("Fit of the model in use"), fit.absolute_fit()
    name = fit.model.specification.name
    design = [f"{line}." for line in summary.design(fit.evidence)]
    chapter.table(
        "model", fit.relative_fit().to_frame(name).T.rename_axis("model"), str(fit.convergence), *design
    )
    chapter.find("model", [] if fit.convergence.ok else [str(fit.convergence)])
    reasons = list(dict.fromkeys(figures.attrs["reasons"].values()))
    chapter.table("absolute_fit", figures.to_frame(name).T.rename_axis("model"), *reasons)
    limits = {"RMSEA2": (figures["rmsea2"], MOST_RMSEA2), "SRMSR": (figures["srmsr"], MOST_SRMSR)}
    known = [f"{name} {value:.3f}" for name, (value, _) in limits.items() if pd.notna(value)]
    chapter.overview += [
        f"In use: the {summary.title(fit.model)}{''.join(f', {k}' for k in known)}.",
        *design,
    ]
    misfit = [
        f"{name} is {value:.3f}, above {most}." for name, (value, most) in limits.items() if value > most
    ]
    if figures["m2_p"] < ALPHA:
        misfit.insert(
            0, "M2 rejects exact fit." if misfit else "M2 rejects exact fit, though the misfit is small."
        )
    chapter.find("absolute_fit", [" ".join(misfit)] if misfit else [])
    chapter.find("absolute_fit", (f"Not all of the fit could be checked. {reason}" for reason in reasons))

    with chapter.attempt("item_fit"):
        chapter.table("item_fit", table := fit.item_fit())
        if len(poor := table.index[table["sx2_p_holm"] < ALPHA]):
            chapter.find("item_fit", [f"Items that misfit by S-X2: {listing(poor, 20)}."])
    with chapter.attempt("largest_residuals"):
        pairs = fit.pair_residuals()
        tests = plots.residual_tests(pairs)
        misfit_of = tests.sort_values("z", key=abs, ascending=False)
        pairs = pairs.loc[misfit_of.index]
        chapter.table("largest_residuals", pairs[:_PAIRS_SHOWN])
        chapter.appendix["pair_residuals"] = pairs
        if misfit_of["z"].notna().any():
            chapter.figure("residuals_figure", lambda: plots.residual_map(tests))
        if len(odd := pairs.index[misfit_of["p"] < ALPHA]):
            named = listing((f"{item} with {other}" for item, other in odd), 6)
            chapter.find("largest_residuals", [f"The model misses the correlation of {named}."])
    return chapter


def _source_of(se: Errors) -> str:
    if isinstance(se, Replicates):
        return f"Standard errors are from replicate weights ({se.method})."
    if isinstance(se, str) and se != "bootstrap":
        return f"Standard errors are from outer products of scores ({se})."
    return "Standard errors are from the bootstrap."


def items(fit: Fit, se: Errors) -> Chapter:
    chapter, model = Chapter("Items"), fit.model
    chapter.figure("item_success_figure", lambda: plots.plot_item_success(model))
    chapter.table(
        "item_parameters", fit.item_parameters(se=se).set_index(["item", "parameter"]), _source_of(se)
    )
    chapter.table("discrimination", fit.discrimination())
    chapter.appendix["item_probabilities"] = model.item_probabilities.to_frame()
    return chapter


def qmatrix(fit: Fit, comparison: Comparison | None) -> Chapter:
    chapter, model = Chapter("The Q-matrix"), fit.model
    specification = model.specification
    chapter.table("qmatrix", model.q, labelled=True)
    with chapter.attempt("identifiability"):
        permitted = patterns.spell(specification.profiles, len(model.skills))
        name = specification.name if specification.name in ("dina", "dino") else "gdina"
        check = check_q(specification.q, name, profiles=permitted if specification.is_restricted else None)
        unmet = "; ".join(check.conditions.index[~check.conditions])
        chapter.table("identifiability", check.skills, check.verdict, unmet and f"Not met: {unmet}.")
        if "not identified" in check.verdict:
            chapter.find(
                "identifiability",
                ["The Q-matrix does not identify the model, so other estimates would fit as well."],
            )
        if not check.complete:
            sets = listing(check.indistinguishable[0], 4)
            chapter.find("identifiability", [f"No item tells some profiles apart, such as {sets}."])
    with chapter.attempt("q_validation"):
        freest = comparison.fits.get("gdina", fit) if comparison else fit
        validation = validate_q(freest)
        chapter.table("q_validation", validation.table, f"From the {summary.title(freest.model)}.")
        chapter.figure("mesa_figure", lambda: plots.plot_mesa(validation))
        if len(changed := validation.table.index[validation.table["changed"]]):
            advice = "Ask those who know the content before changing them."
            chapter.find(
                "q_validation", [f"The data suggest other skills for {listing(changed, 20)}. {advice}"]
            )
    return chapter


def skills(fit: Fit, scores: pd.DataFrame, rule: Rule, threshold: Threshold, se: Errors) -> Chapter:
    chapter, model = Chapter("Skills, and how reliably they are diagnosed"), fit.model
    chapter.table("prevalence", fit.skills(se=se), _source_of(se))
    chapter.figure("prevalence_figure", lambda: plots.plot_prevalence(fit, se=se))
    if isinstance(model.specification.distribution, HigherOrder | LogLinear):
        chapter.table("distribution", fit.distribution_parameters())
    with chapter.attempt("skill_correlations"):
        chapter.table("skill_correlations", fit.skill_correlations(), labelled=True)
    with chapter.attempt("skill_reliability"):
        result = fit.reliability(rule, threshold=threshold)
        accuracy = result.skills["accuracy"]
        whole = {
            name: [getattr(result, f"test_{name}")]
            for name in ("accuracy", "consistency", "wang_consistency")
        }
        chapter.table("skill_reliability", result.skills)
        chapter.table("test_reliability", pd.DataFrame(whole, pd.Index([rule], name="rule")), result.note)
        chapter.table("profiles", _commonest(result.profiles, "proportion"))
        chapter.appendix["profiles"] = result.profiles
        chapter.overview.append(
            f"Skills have accuracy {accuracy.min():.2f} to {accuracy.max():.2f}, and whole profiles "
            f"{result.test_accuracy:.2f}."
        )
        weak = accuracy[accuracy < LEAST_SKILL_ACCURACY]
        chapter.find(
            "skill_reliability",
            (f"Only {share:.0%} of the decisions on {skill} are right." for skill, share in weak.items()),
        )
    chapter.table("prerequisites", (hints := _new_hints(fit, scores)).set_index(["prerequisite", "skill"]))
    chapter.find("prerequisites", describe_hints(hints))
    return chapter


def _new_hints(fit: Fit, scores: pd.DataFrame) -> pd.DataFrame:
    """A prerequisite that the model imposes is no finding."""
    hints, model = prerequisite_hints(scores), fit.model
    has = dict(
        zip(model.skills, patterns.bits(model.specification.profiles, len(model.skills)).T, strict=True)
    )
    free = [
        (has[skill] > has[first]).any()
        for first, skill in zip(hints["prerequisite"], hints["skill"], strict=True)
    ]
    return hints.loc[free]
