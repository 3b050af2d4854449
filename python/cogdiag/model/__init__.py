"""Item models, the fitted model, its file, scoring and simulation."""
