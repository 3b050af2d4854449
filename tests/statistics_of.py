"""Every table of a fit that is made of sums over the examinees."""

import pandas as pd

import cogdiag as cd


def tables(fit):
    reliability = fit.reliability("map", refits=0)
    return {
        "relative fit": fit.relative_fit().to_frame(),
        "absolute fit": fit.absolute_fit().to_frame(),
        "item fit": fit.item_fit(),
        "pairs": fit.pair_residuals(),
        "parameters": fit.item_parameters(),
        "skills": fit.skills(),
        "groups": fit.group_prevalences(),
        "accuracy of skills": reliability.skills,
        "accuracy of profiles": reliability.profiles,
        "flags": fit.flags(),
        "Q-matrix": cd.validate_q(fit, method="wald").q,
    }


def assert_same(fit, expected):
    wanted = tables(expected)
    assert wanted["absolute fit"].notna().all(axis=None)
    assert wanted["item fit"].sx2.notna().any()
    for name, table in tables(fit).items():
        pd.testing.assert_frame_equal(table, wanted[name], rtol=1e-6, atol=1e-8, obj=name)
    assert fit.summary() == expected.summary()
