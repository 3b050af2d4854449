"""The parts of a fit's summary."""

import pandas as pd

from cogdiag.display import section
from cogdiag.errors import listing
from cogdiag.evaluation.flags import discrimination
from cogdiag.model.model import Model

_TITLES = {"gdina": "G-DINA", "mixed": "Mixed", "custom": "Custom"}


def title(model: Model) -> str:
    specification = model.specification
    held = [item for item, monotone in zip(model.items, specification.monotone, strict=True) if monotone]
    constraint = (
        "monotone"
        if len(held) == len(model.items)
        else f"monotone in {listing(held)}"
        if held
        else "unconstrained"
    )
    links = listing(sorted({item.link for item in specification.item_models}))
    return f"{_TITLES.get(specification.name, specification.name.upper())} model ({links} link, {constraint})"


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
    specification = model.specification
    table = pd.DataFrame(
        {
            "model": model.item_models,
            "no skill": [model.success[span][0] for span in specification.spans],
            "all skills": [model.success[span][-1] for span in specification.spans],
            "difference": discrimination(model),
            "skills": [", ".join(specification.q.skills_of(j)) for j in range(len(model.items))],
        }
    )
    return section(
        "Items: chance of a right answer",
        table if specification.name == "mixed" else table.drop(columns="model"),
    )


def profiles(model: Model) -> str:
    return section(
        f"Commonest profiles ({listing(model.skills, 20)})", model.profile_proportions.nlargest(8).to_frame()
    )
