"""The definitions, written as plainly as NumPy allows. Responses are floats, with NaN for not given."""

import numpy as np
from scipy.special import logsumexp

import cogdiag as cd


def names(n_skills):
    return [format(number, f"0{n_skills}b")[::-1] for number in range(2**n_skills)]


def skills_of(model):
    return np.array([[int(mark) for mark in profile] for profile in model.profile_proportions.index])


def success(model):
    """Items by profiles, looked up from the labelled probabilities."""
    probabilities = model.item_probabilities.to_dict()
    return np.array(
        [
            [
                probabilities[
                    item, "".join(mark for mark, needed in zip(profile, row, strict=True) if needed)
                ]
                for profile in model.profile_proportions.index
            ]
            for item, row in zip(model.items, model.q.to_numpy(), strict=True)
        ]
    )


def log_likelihoods(model, x):
    x, p = np.asarray(x, dtype=float), success(model)
    return (x == 1) @ np.log(p) + (x == 0) @ np.log(1 - p)


def posterior(model, x):
    """The deviance, and the posterior of each examinee in each profile."""
    with np.errstate(divide="ignore"):
        joint = log_likelihoods(model, x) + np.log(model.profile_proportions.to_numpy())
    totals = logsumexp(joint, axis=1, keepdims=True)
    return -2 * totals.sum(), np.exp(joint - totals)


def random_q(n_items, n_skills, seed=0, most=3):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, min(most, n_skills) + 1, n_items)
    q = random.permuted(np.arange(n_skills) < sizes[:, None], axis=1).astype(int)
    single = min(n_items, 2 * n_skills)
    q[:single] = np.eye(n_skills, dtype=int)[np.arange(single) % n_skills]
    return q


def random_model(q, model="gdina", seed=0, profiles=None):
    """A monotone model of the named kind."""
    random = np.random.default_rng(seed)
    link, invert = {
        "llm": (lambda p: np.log(p / (1 - p)), lambda x: 1 / (1 + np.exp(-x))),
        "rrum": (np.log, np.exp),
    }.get(model, (float, np.asarray))
    probabilities = {}
    for j, size in enumerate(np.sum(q, axis=1)):
        mastered = np.array([[int(mark) for mark in name] for name in names(size)])
        share = mastered @ random.dirichlet(np.full(size, 5))
        share = {
            "dina": mastered.all(axis=1),
            "dino": mastered.any(axis=1),
            "gdina": share ** random.uniform(0.5, 2),
        }.get(model, share)
        low, high = link(random.uniform(0.08, 0.25)), link(random.uniform(0.78, 0.93))
        probabilities[f"Item{j + 1}"] = dict(
            zip(names(size), invert(low + (high - low) * share), strict=True)
        )
    profiles = profiles or names(np.shape(q)[1])
    proportions = dict(zip(profiles, random.dirichlet(np.full(len(profiles), 8)), strict=True))
    return cd.Model.from_probabilities(q, probabilities, proportions, model=model)


def with_gaps(x, kind, seed=0):
    """Blank some answers: "scattered", "booklets", "both" or "none"."""
    random = np.random.default_rng(seed)
    x = np.array(x, dtype=float)
    if kind in ("booklets", "both"):
        x[random.integers(3, size=(len(x), 1)) == np.arange(x.shape[1]) % 3] = np.nan
    if kind in ("scattered", "both"):
        x[random.random(x.shape) < (0.2 if kind == "scattered" else 0.02)] = np.nan
    return x
