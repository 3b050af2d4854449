"""Simulated tests with the traits that make calibration slow: correlated skills, items of modest quality."""

import numpy as np

# Examinees, items, skills, and the items that each examinee sees.
SHAPES = {
    "state": (100_000, 40, 5, 40),
    "national": (1_000_000, 40, 5, 40),
    "wide": (50_000, 60, 8, 60),
    "deep": (10_000, 60, 12, 60),
    "booklet": (200_000, 180, 6, 36),
}


def draw(n_examinees, n_items, n_skills, n_seen, seed=1):
    """Responses (int8, with -1 for not given), the Q-matrix and the true skills."""
    random = np.random.default_rng(seed)
    sizes = random.choice([1, 2, 2, 3], n_items - 2 * n_skills)
    mixed = random.permuted(np.arange(n_skills) < sizes[:, None], axis=1)
    q = random.permutation(np.vstack([np.eye(n_skills), np.eye(n_skills), mixed])).astype(np.int8)

    correlations = np.full((n_skills, n_skills), 0.7) + 0.3 * np.eye(n_skills)
    abilities = random.multivariate_normal(np.zeros(n_skills), correlations, n_examinees, method="cholesky")
    skills = (abilities > np.linspace(-0.6, 0.6, n_skills)).astype(np.int8)

    responses = np.empty((n_examinees, n_items), dtype=np.int8)
    for item, needs in enumerate(q == 1):
        heights = random.uniform(0.2, 1, (2,) * needs.sum())
        for axis in range(heights.ndim):
            heights = heights.cumsum(axis)
        ends = random.uniform(0.15, 0.4), random.uniform(0.7, 0.92)
        success = np.interp(heights, (heights.min(), heights.max()), ends)
        responses[:, item] = random.random(n_examinees) < success[tuple(skills[:, needs].T)]

    if n_seen < n_items:  # Booklets of two neighbouring blocks.
        offsets = random.choice(np.arange(0, n_items, n_seen // 2), (n_examinees, 1))
        responses[(np.arange(n_items) - offsets) % n_items >= n_seen] = -1
    return responses, q, skills
