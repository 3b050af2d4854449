"""Cognitive diagnosis for people who run tests."""

from importlib import import_module
from typing import TYPE_CHECKING

from cogdiag.errors import ConvergenceWarning as ConvergenceWarning
from cogdiag.errors import DataError as DataError
