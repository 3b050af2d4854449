"""The parts of a fit's summary."""

from collections.abc import Iterator

import pandas as pd

from cogdiag.display import p_value, page, section
from cogdiag.errors import listing
from cogdiag.evaluation.estimates import end_points
from cogdiag.evaluation.evidence import Evidence
from cogdiag.evaluation.reliability import Reliability
from cogdiag.model.distributions import Saturated, title_of
from cogdiag.model.model import Model

_TITLES = {"gdina": "G-DINA", "mixed": "Mixed", "custom": "Custom"}


def title(model: Model) -> str:
    specification = model.specification
    held = [item for item, monotone in zip(model.items, specification.monotone, strict=True) if monotone]
    constraint = {0: "unconstrained", len(model.items): "monotone"}.get(
        len(held), f"monotone in {listing(held)}"
    )
    links = listing(sorted({item.link for item in specification.item_models}))
    return f"{_TITLES.get(specification.name, specification.name.upper())} model ({links} link, {constraint})"


def design(evidence: Evidence) -> Iterator[str]:
    """A line for each departure from one simple sample and a free distribution."""
    specification = evidence.model.specification
    if specification.is_restricted or specification.distribution != Saturated():
        name = title_of(specification.distribution)
        yield f"{len(specification.profiles):,} permitted profiles; distribution: {name}"
    if specification.q.steps:
        yield specification.q.on_partial_credit.removesuffix(".")
    if evidence.is_weighted:
        yield f"Weighted, with an effective sample of {evidence.effective_share:.0%} of the examinees"
    if specification.groups:
        yield f"Groups with their own proportions: {listing(specification.groups)}"
    if specification.anchored:
        yield f"Anchors, held fixed: {listing(specification.q.items[j] for j in specification.anchored)}"
    for together in specification.interchangeable:
        yield f"Interchangeable: {listing(specification.q.items[j] for j in together)}"
    if specification.prior:
        high, low = specification.prior
        yield (
            f"Bayes modal: success has a Beta({high:g}, {low:g}) prior with all of an item's skills, "
            f"and Beta({low:g}, {high:g}) with none"
        )


def fit(figures: "pd.Series[float]") -> str:
    reasons = figures.attrs["reasons"]
    p = f"= {p_value(figures['m2_p'])}".replace("= <", "< ")
    test = (
        "M2 {m2:.1f} on {m2_df:.0f} df, p {p}; "
        "RMSEA2 {rmsea2:.3f} (90% interval {rmsea2_lower:.3f} to {rmsea2_upper:.3f})"
    )
    pairs = "SRMSR {srmsr:.3f}, MADcor {madcor:.3f}, MADres {madres:.3f}, MX2 {mx2:.2f}, MADQ3 {madq3:.3f}"
    return section(
        "Absolute fit",
        [reasons.get(name) or line.format(p=p, **figures) for name, line in (("m2", test), ("srmsr", pairs))],
    )


def skills(model: Model, reliability: Reliability) -> str:
    table = model.prevalence.to_frame().join(reliability.skills[["accuracy", "consistency"]])
    for group in model.specification.groups[:6]:
        table[f"in {group}"] = model.for_group(group).prevalence
    heading = (
        f"Skills in the model (the whole profile is right for {reliability.test_accuracy:.0%} of examinees)"
    )
    return page(section(heading, table), section("Note", filter(None, [reliability.note])))


def attention(flags: pd.DataFrame) -> str:
    groups = flags.groupby(["kind", "problem"], sort=False)["name"].agg(list)
    return section(
        "Needs attention",
        [
            f"{kind.title()} {listing(names, 30)}: {problem}."
            for (kind, problem), names in zip(groups.index, groups, strict=True)
        ],
    )


def items(model: Model) -> str:
    specification, (none, every) = model.specification, end_points(model)
    needs = [", ".join(specification.q.skills_of(j)) for j in range(len(model.items))]
    width = max(map(len, needs))
    table = pd.DataFrame(
        {
            "model": model.item_models,
            "no skill": none,
            "all skills": every,
            "difference": every - none,
            "skills".ljust(width): [own.ljust(width) for own in needs],
        }
    )
    return section(
        "Items: chance of a right answer"
        + ", or of passing a step once it is reached" * bool(specification.q.steps),
        table if specification.name == "mixed" else table.drop(columns="model"),
    )


def profiles(model: Model) -> str:
    return section(
        f"Commonest profiles in the model ({listing(model.skills, 20)})",
        model.profile_proportions.nlargest(8).to_frame(),
    )
