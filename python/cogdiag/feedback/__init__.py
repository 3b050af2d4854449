"""Levels against profiles, and what to tell each examinee."""
