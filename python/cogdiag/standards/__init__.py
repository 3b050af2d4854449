"""Standard setting: from a panel's judgements to levels, and how reliably a test assigns them."""

from cogdiag.model.levels import Levels
from cogdiag.standards.booklet import ordered_booklet
from cogdiag.standards.classification.methods import hanson_brennan, livingston_lewis
from cogdiag.standards.classification.result import Classification
from cogdiag.standards.panel.cuts import Panel, angoff
from cogdiag.standards.panel.feedback import RoundFeedback
from cogdiag.standards.panel.screening import Screening
from cogdiag.standards.placements import Bookmark, bookmark
from cogdiag.standards.profiles import ProfileCuts, profile_cuts
from cogdiag.standards.rasch.fitting import many_facet
from cogdiag.standards.rasch.result import ManyFacet

__all__ = [
    "Bookmark",
    "Classification",
    "Levels",
    "ManyFacet",
    "Panel",
    "ProfileCuts",
    "RoundFeedback",
    "Screening",
    "angoff",
    "bookmark",
    "hanson_brennan",
    "livingston_lewis",
    "many_facet",
    "ordered_booklet",
    "profile_cuts",
]
