"""The sequential model, against its definition on item scores and against R GDINA."""

import json
import pickle
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space

import cogdiag as cd
import oracle
from cogdiag.cli import main
from cogdiag.model.simulation import redraw
from sequential import TOPS, categories, joint, simulated

# R GDINA 2.11.0, sequential = TRUE, conv.crit = 1e-7, on the simulated data of `gapped`: the deviance, the
# number of parameters, the probabilities of the three steps of I8, and the prevalences.
R_GDINA = {
    "gdina": (48046.1120, 65, "1296 8496 2711 2765 5488 8202 2606 5874 5127 8345", "4590 5438 4357"),
    "dina": (49058.2821, 45, "1242 8429 3204 3204 3204 8089 5268 5268 5268 8340", "4673 5858 4473"),
    "acdm": (48223.7558, 55, "1304 8527 2143 3208 6618 7683 2665 5893 5116 8343", "4565 5204 4316"),
}


@pytest.fixture(scope="module")
def gapped():
    test = simulated(3000)
    return test._replace(scores=test.scores.mask(np.random.default_rng(0).random(test.scores.shape) < 0.05))


@pytest.fixture(scope="module")
def fit(gapped):
    return cd.fit(gapped.scores, gapped.q)


@pytest.mark.parametrize("kind", R_GDINA)
def test_fits_match_r_gdina(gapped, kind):
    deviance, n_parameters, *figures = R_GDINA[kind]
    steps, prevalence = (np.array(text.split(), float) / 1e4 for text in figures)
    fit = cd.fit(gapped.scores, gapped.q, kind, monotone=False)
    assert (fit.deviance, fit.n_parameters) == (pytest.approx(deviance, abs=0.001), n_parameters)
    assert fit.model.item_probabilities.filter(like="I8 step").to_numpy() == pytest.approx(steps, abs=2e-4)
    assert fit.model.prevalence.to_numpy() == pytest.approx(prevalence, abs=2e-4)


@pytest.mark.parametrize("kind", ["gdina", "dina", "dino", "acdm", "llm", "rrum"])
def test_parameters_are_recovered_within_their_errors(kind):
    model, q, scores = simulated(40_000, kind=kind, seed=1)
    found = cd.fit(scores, q, kind).item_parameters("probabilities")
    errors = found.estimate - model.item_probabilities.to_numpy()
    assert np.sqrt((errors**2).mean()) < 0.012
    assert 0.6 < np.sqrt(((errors / found.se) ** 2).mean()) < 1.4


def test_scores_and_deviance_follow_the_definition(gapped, fit):
    chances, scores = joint(fit.model, gapped.scores), fit.model.score(gapped.scores)
    assert fit.deviance == pytest.approx(-2 * np.log(chances.sum(axis=1)).sum())
    mastery = chances @ oracle.skills_of(fit.model) / chances.sum(axis=1, keepdims=True)
    assert scores.filter(like="p_").to_numpy() == pytest.approx(mastery)
    assert scores.answered.tolist() == gapped.scores.count(axis=1).tolist()
    assert scores.total.tolist() == gapped.scores.sum(axis=1).tolist()
    assert fit.model.score_probabilities().to_numpy() == pytest.approx(np.vstack(categories(fit.model)))
    text = str(fit.summary())
    assert "3,000 examinees, 12 items" in text
    assert f"{gapped.scores.isna().sum().sum():,} blanks (5.0% of cells)" in text
    assert fit.flags().empty


def test_declared_items_repeat_their_skills_at_each_step(gapped):
    q = gapped.q.groupby(level="item", sort=False).max()
    tops = dict(zip(q.index, TOPS, strict=True))
    declared = cd.fit(gapped.scores, q, {"I8": "dina", "I8 step 3": "dino"}, partial_credit=tops).model
    assert declared.q.droplevel("step").equals(q.loc[q.index.repeat(TOPS)])
    assert declared.item_models.filter(like="I8").tolist() == ["dina", "dina", "dino"]
    read = cd.read_responses(gapped.scores, q, partial_credit=tops)
    deviance = cd.fit(gapped.scores, declared.q, "dina").deviance
    assert cd.fit(read, q, "dina").deviance == deviance
    assert cd.compare(gapped.scores, q, ["dina"], partial_credit=tops).table.deviance["dina"] == deviance
    assert cd.compare_q(gapped.scores, {"q": q}, "dina", partial_credit=tops).deviance["q"] == deviance


def test_the_model_survives_its_file_and_a_pickle(gapped, fit, tmp_path):
    fit.model.save(path := tmp_path / "model.json")
    for copy in (cd.load(path), pickle.loads(pickle.dumps(fit.model))):
        assert copy.score(cd.read_responses(gapped.scores, fit.model.q)).equals(
            fit.model.score(gapped.scores)
        )
    content = json.loads(path.read_text())
    del content["items"][9]
    path.write_text(json.dumps(content))
    with pytest.raises(cd.DataError, match=r"damaged.*steps in order"):
        cd.load(path)


def test_simulated_scores_have_the_model_s_distribution(gapped):
    model = gapped.model
    scores = cd.simulate(model, 100_000)
    again = redraw(model, cd.read_responses(scores, model.q), None, np.random.default_rng(0)).to_frame()
    assert list(scores) == list(gapped.scores)
    for drawn, (item, table) in product((scores, again), zip(scores, categories(model), strict=True)):
        assert np.bincount(drawn[item]) / len(drawn) == pytest.approx(table @ model.proportions, abs=0.007)
    redrawn = redraw(model, cd.read_responses(gapped.scores, model.q), None, np.random.default_rng(0))
    assert redrawn.to_frame().isna().equals(gapped.scores.isna())


def test_levels_rest_on_points(gapped, fit):
    items = tuple(gapped.scores)
    levels = cd.Levels(("low", "high"), (10,), (0, sum(TOPS)), items, item_maxima=TOPS)
    scores = fit.model.with_levels(levels).score(gapped.scores, blanks="wrong")
    assert (scores.level == "high").tolist() == (gapped.scores.sum(axis=1) >= 10).tolist()
    with pytest.raises(cd.DataError, match=r"'I7' runs from 0 to 2.*item_maxima"):
        fit.model.with_levels(cd.Levels(("low", "high"), (5,), (0, len(items)), items))


def test_weights_groups_and_a_hierarchy_combine():
    _, q, scores = simulated(1500, profiles=["000", "100", "110", "001", "101", "111"])
    weights, groups = 1 + np.arange(1500) % 2, np.arange(1500) % 3
    options = {"hierarchy": [("Skill1", "Skill2")], "tolerance": 1e-9}
    weighted = cd.fit(scores, q, weights=weights, groups=groups, **options)
    repeated = cd.fit(scores.to_numpy().repeat(weights, axis=0), q, groups=groups.repeat(weights), **options)
    assert weighted.model.success == pytest.approx(repeated.model.success, abs=1e-4)
    each = [joint(weighted.model.for_group(group), scores).sum(axis=1) for group in range(3)]
    assert weighted.loglik == pytest.approx(np.log(np.choose(groups, each)) @ weights / weights.mean())
    assert weighted.absolute_fit().m2_p > 0.01


def test_anchors_hold_every_step(gapped, fit):
    old = cd.fit(gapped.scores, fit.model.q.drop("I11")).model
    linked = cd.fit(gapped.scores, gapped.q, anchors=old)
    assert linked.model.item_probabilities[list(old.items)].equals(old.item_probabilities)
    assert linked.n_item_parameters == 12
    assert cd.drift(linked, np.inf).p_holm.min() > 0.05
    with pytest.raises(cd.DataError, match="anchor 'I8' has a top score of 3, but here of 2"):
        cd.fit(gapped.scores.clip(upper=2), fit.model.q.drop(("I8", 3)), anchors=fit.model)


def test_interchangeable_items_share_each_step(gapped):
    q = pd.concat([gapped.q, gapped.q.loc[["I9"]].rename({"I9": "twin"})])
    scores = gapped.scores.assign(twin=gapped.scores["I9"].sample(frac=1, random_state=0).to_numpy())
    chances = cd.fit(scores, q, interchangeable=[["I9", "twin"]]).model.score_probabilities()
    assert chances.loc["I9"].equals(chances.loc["twin"])


def test_selection_finds_what_was_planted_in_a_step():
    _, q, scores = simulated(20_000, kind="dina")
    assert cd.compare(scores, q, ["gdina", "dina", "acdm"]).recommended == "dina"
    choice = cd.select_items(cd.fit(scores, q), alpha=0.001)
    assert {choice[step] for step in ("I8 step 2", "I9 step 2", "I11 step 3")} == {"dina"}
    wrong = q.copy()
    wrong.loc[("I9", 2)] = [1, 1, 1]
    for method in ("pvaf", "wald"):
        assert cd.validate_q(cd.fit(scores, wrong), method=method).q.equals(q)
    groups = np.arange(len(scores)) % 2
    scores.loc[(scores["I8"] == 2) & (groups == 1) & (scores.index % 3 == 0), "I8"] = 3
    for method in ("wald", "lr"):
        table = cd.dif(cd.fit(scores, q, "dina", groups=groups), anchors=["I1", "I7"], method=method)
        assert table.index[table.p_holm < 0.01].tolist() == ["I8 step 3"]
        assert not table.index.str.startswith("I7").any()


def test_m2_equals_its_definition_over_all_patterns_of_scores():
    tops = (1, 1, 3, 2, 2, 1)
    model, _, scores = simulated(2000, tops, n_skills=2)
    patterns = np.array(list(product(*(range(top + 1) for top in tops))))
    steps = [(j, score) for j, top in enumerate(tops) for score in range(1, top + 1)]
    moments = [(a, a) for a in steps] + [(a, b) for a, b in combinations(steps, 2) if a[0] != b[0]]

    def marks(x):
        return np.array([(x[:, j] >= s) & (x[:, k] >= t) for (j, s), (k, t) in moments], float)

    def chances(values):
        success, proportions = np.split(values, [len(model.success)])
        return joint(cd.Model(model.specification, success, proportions / proportions.sum()), patterns).sum(1)

    truth, design = np.concatenate([model.success, model.proportions]), marks(patterns)
    slopes = np.array([chances(truth + step) - chances(truth - step) for step in 1e-6 * np.eye(len(truth))])
    free = null_space(slopes @ design.T, 1e-7)
    residuals = (marks(scores.to_numpy()).mean(axis=1) - design @ chances(truth)) @ free
    covariance = free.T @ np.cov(design, aweights=chances(truth), ddof=0) @ free
    found = cd.evaluate(model, scores).absolute_fit()
    assert found.m2_df == free.shape[1]
    assert found.m2 == pytest.approx(
        len(scores) * residuals @ np.linalg.solve(covariance, residuals), rel=1e-6
    )


def test_pairs_and_proportions_are_of_those_who_reached_the_steps(gapped):
    model, scores = gapped.model, gapped.scores
    fit, tables = cd.evaluate(model, scores), categories(model)
    table = (tables[7] * model.proportions) @ tables[8].T
    cells = np.array([table[1, 1], table[1, 2], table[2:, 1].sum(), table[2:, 2].sum()])
    both = scores[(scores["I8"] >= 1) & (scores["I9"] >= 1)]
    pair = fit.pair_residuals().loc["I8 step 2", "I9 step 2"]
    covariance = np.cov([0, 0, 1, 1], [0, 1, 0, 1], aweights=cells)
    assert (pair.n, pair.observed) == pytest.approx((len(both), (both["I8"] >= 2).corr(both["I9"] >= 2)))
    assert pair.expected == pytest.approx(covariance[0, 1] / np.sqrt(covariance.diagonal().prod()))
    shares, step = tables[7] @ model.proportions, fit.item_fit().loc["I8 step 3"]
    assert step.expected == pytest.approx(shares[3] / shares[2:].sum())
    assert step.observed == pytest.approx((scores["I8"] == 3).sum() / (scores["I8"] >= 2).sum())


def test_fit_statistics_hold_their_size_and_find_misfit():
    m2, sx2 = [], []
    for draw in range(60):
        model, q, scores = simulated(2000, draw=draw)
        fit = cd.fit(scores, q, start=model, starts=0, threads=1)
        m2.append(fit.absolute_fit().m2_p)
        sx2.append(fit.item_fit().sx2_p.filter(like="step"))
    assert np.mean(np.less(m2, 0.05)) <= 0.12
    assert 0.4 < np.mean(m2) < 0.6
    assert 0.02 < np.mean(np.less(sx2, 0.05)) < 0.09
    scores.loc[(scores["I8"] >= 2) & (scores.sum(axis=1) > 14), "I8"] = 2
    assert cd.evaluate(model, scores).item_fit().sx2_p.idxmin() == "I8 step 3"


def test_the_commands_take_partial_credit(gapped, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    gapped.scores.to_csv("scores.csv", index_label="id")
    gapped.q.groupby(level="item", sort=False).max().to_csv("q.csv")
    files = ["scores.csv", "q.csv", "--partial-credit", "I7=2,I8=3,I9=2", "--partial-credit", "I11=3,I12=2"]
    assert main(["check", *files]) == main(["compare", *files, "--models", "dina"]) == 0
    assert main(["fit", *files, "--out", "model.json"]) == 0
    assert main(["score", "model.json", "scores.csv", "--out", "out.csv"]) == 0
    assert pd.read_csv("out.csv").total.tolist() == gapped.scores.sum(axis=1).tolist()
    assert main(["fit", *files[:3], "I7"]) == 2
    assert "such as P1=3" in capsys.readouterr().err
