"""How often the classifications are right, and how often they would repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cogdiag.arrays import Floats, ratio
from cogdiag.display import page, section
from cogdiag.evaluation.evidence import Evidence
from cogdiag.model import patterns
from cogdiag.model.model import Model
from cogdiag.model.scoring import Rule, Threshold, thresholds_for

_MOST_PROFILES_IN_PAIRS = 2048
_MATERIAL = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Reliability:
    """What `Fit.reliability` returns. An undecided skill counts as not mastered.

    Accuracy is the chance of a right classification, on which Wang et al. (2015), Iaconangelo (2017) and
    Johnson & Sinharay (2018) agree. Consistency is Johnson & Sinharay's: agreement between two sittings.
    Wang's consistency is agreement between two draws from the posterior, whatever the rule.
    """

    rule: str
    test_accuracy: float
    test_consistency: float
    test_wang_consistency: float
    skills: pd.DataFrame
    """accuracy, consistency, wang_consistency, sensitivity, specificity."""
    profiles: pd.DataFrame
    """accuracy (among those who have the profile), assigned (the share given it) and proportion."""
    plug_in_accuracy: float
    """The test accuracy with the estimates taken as exact, as the papers and the R packages give it."""
    note: str = ""

    def __repr__(self) -> str:
        whole = (
            f"Accuracy {self.test_accuracy:.3f}; "
            f"consistency {self.test_consistency:.3f} over two sittings (Johnson & Sinharay), "
            f"{self.test_wang_consistency:.3f} over two posterior draws (Wang et al.). {self.note}"
        )
        return str(
            page(
                section(f"Whole profiles, by {self.rule.upper()}", [whole]),
                section("Skills", self.skills),
                section("Commonest profiles", self.profiles.nlargest(8, "proportion")),
            )
        )


def _agreement(assigned: Floats, shares: Floats) -> Floats:
    """From the chance of each label jointly with each profile, summed over the last two axes."""
    return np.asarray(np.nansum(ratio(assigned**2, shares), axis=(-2, -1)))


def reliability(
    evidence: Evidence, rule: Rule, threshold: Threshold, judge: Model | None = None
) -> Reliability:
    """`judge` is the model taken to be true; by default, the one that classifies."""
    model = evidence.model
    thresholds = thresholds_for(model.skills, rule, threshold)
    n, k, paired = (
        len(model.proportions),
        len(model.skills),
        len(model.proportions) <= _MOST_PROFILES_IN_PAIRS,
    )
    # Scoring uses the pooled proportions, and so does this.
    sums = evidence.total(
        lambda stratum: model.scorer.classifications(
            *stratum.sweep(), rule, thresholds, paired, (judge or model).scorer
        )
    )
    by_profile, mastery_squares, confusion = np.split(
        sums / evidence.cohort.count, [(4 + k) * n, (4 + k) * n + k]
    )
    rows = by_profile.reshape(-1, n)
    (assigned, hits, mass, squares), called = rows[:4], rows[4:]
    has = patterns.bits(model.specification.profiles, k).T
    prevalence, true_yes, true_no = (
        has @ mass,
        (called * has).sum(axis=1),
        ((mass - called) * (1 - has)).sum(axis=1),
    )
    skills = pd.DataFrame(
        {
            "accuracy": true_yes + true_no,
            "consistency": _agreement(np.stack([called, mass - called], axis=1), mass),
            "wang_consistency": 1 - 2 * prevalence + 2 * mastery_squares,
            "sensitivity": ratio(true_yes, prevalence),
            "specificity": ratio(true_no, 1 - prevalence),
        },
        index=pd.Index(model.skills, name="skill"),
    )
    profiles = pd.DataFrame(
        {"accuracy": ratio(hits, mass), "assigned": assigned, "proportion": mass}, index=model.profile_index
    )
    consistency = float(_agreement(confusion.reshape(n, n), mass)) if paired else np.nan
    note = (
        "" if paired else f"Consistency of whole profiles needs at most {_MOST_PROFILES_IN_PAIRS:,} of them."
    )
    return Reliability(
        rule, float(hits.sum()), consistency, float(squares.sum()), skills, profiles, float(hits.sum()), note
    )


def allowing_for_error(
    evidence: Evidence, rule: Rule, threshold: Threshold, refits: Sequence[Model]
) -> Reliability:
    """Accuracy averaged over models that the data find plausible too, if that is materially lower."""
    plain = reliability(evidence, rule, threshold)
    judged = sorted(
        (reliability(evidence, rule, threshold, judge) for judge in refits), key=lambda own: own.test_accuracy
    )
    # The middle third: the odd refit lands where the skills mean something else, and would swamp a mean.
    judged = judged[len(judged) // 3 : len(judged) - len(judged) // 3]
    if (
        not judged
        or (accuracy := float(np.mean([own.test_accuracy for own in judged])))
        > plain.test_accuracy - _MATERIAL
    ):
        return plain
    skills = pd.concat([own.skills for own in judged]).groupby("skill").mean()
    profiles = (
        pd.concat(
            [own.profiles.assign(hits=own.profiles.accuracy * own.profiles.proportion) for own in judged]
        )
        .groupby("profile")
        .sum()
    )
    exact = plain.test_accuracy
    note = f"Accuracy allows for the uncertainty of the estimates, without which it is {exact:.3f}."
    return replace(
        plain,
        test_accuracy=accuracy,
        skills=plain.skills.assign(
            **{name: skills[name] for name in ("accuracy", "sensitivity", "specificity")}
        ),
        profiles=plain.profiles.assign(accuracy=profiles.hits / profiles.proportion),
        note=f"{note} {plain.note}".strip(),
    )
