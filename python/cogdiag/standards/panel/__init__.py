"""Angoff panels: their ratings, cuts, agreement, feedback and screening."""
