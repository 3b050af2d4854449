"""Statistics of a model on responses: fit, standard errors and reliability."""
