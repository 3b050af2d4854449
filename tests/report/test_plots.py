import numpy as np
import pytest

import cogdiag as cd


def points(figure, line):
    return figure.axes[0].lines[line].get_xydata()


def test_item_success_runs_from_no_skill_to_all(example):
    table = example.model.success_by_profile()
    figure = cd.plot_item_success(example.model)
    np.testing.assert_allclose(points(figure, 0)[:, 0], table["0000"])
    np.testing.assert_allclose(points(figure, -1)[:, 0], table["1111"])
    bars = cd.plot_item_success(example.model, "I1").axes[0].patches
    np.testing.assert_allclose(
        [bar.get_height() for bar in bars], table.loc["I1", ["0000", "1000", "0001", "1001"]]
    )
    with pytest.raises(cd.DataError, match="Did you mean 'I1'"):
        cd.plot_item_success(example.model, "i1")


def test_each_model_has_its_own_marker_at_its_own_proportions(comparison):
    axes = cd.plot_profiles(comparison).axes[0]
    order = [label.get_text() for label in axes.get_yticklabels()]
    np.testing.assert_allclose([line.get_xdata() for line in axes.lines], comparison.profiles.loc[order].T)
    assert len({line.get_marker() for line in axes.lines}) == 3


def test_prevalence_has_its_intervals(fitted):
    axes, table = cd.plot_prevalence(fitted).axes[0], fitted.skills()
    np.testing.assert_allclose([bar.get_width() for bar in axes.patches], table.prevalence)
    ends = np.array(axes.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends[:, 1] - ends[:, 0], 2 * 1.96 * table.se)


def test_the_heat_map_marks_a_planted_dependent_pair(example):
    responses = example.responses.assign(
        I9=example.responses.I9.where(np.arange(2019) % 2 == 0, example.responses.I2)
    )
    figure = cd.plot_residuals(cd.evaluate(example.model, responses))
    assert np.nanargmax(figure.axes[0].images[0].get_array().filled(np.nan)) == 1 * 20 + 8
    assert [1, 8] in points(figure, 0).tolist()


def test_the_mesa_shows_a_skill_left_out(example):
    q = example.q.copy()
    q.loc["I6", "explicit"] = 0
    validation = cd.validate_q(cd.fit(example.responses, q))
    figure = cd.plot_mesa(validation)
    assert figure.axes[0].get_title() == "I6"
    assert points(figure, 1)[0, 1] == validation.table.pvaf_given["I6"] < 0.9
    assert points(figure, 0)[-1, 1] == pytest.approx(1)


def test_mastery_by_level_and_the_cuts(levelled, example):
    scores = levelled.score(example.responses)
    means = scores.groupby("level", observed=True).p_syntax.mean()
    np.testing.assert_allclose(points(cd.plot_mastery_by_level(scores), 1)[:, 1], means)
    axes = cd.plot_scores(scores.total, levelled.levels).axes[0]
    assert [line.get_xdata()[0] for line in axes.lines] == [7.5, 11.5, 15.5]
    np.testing.assert_allclose(axes.patches[0].get_data().values, np.bincount(scores.total) / len(scores))


def test_the_erratic_panelist_is_labelled(panel):
    figure = cd.plot_panelist_fit(panel)
    assert figure.axes[0].get_yticklabels()[6].get_text() == "sim-P07 (erratic)"
    np.testing.assert_allclose(points(figure, 1)[:, 0], panel.screen().panelists.infit)
