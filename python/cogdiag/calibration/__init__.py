"""Fitting a model to responses."""
