"""The errors and warnings that cogdiag raises."""


class DataError(ValueError):
    """Bad input. The message names the place, the value and the way out."""


class ConvergenceWarning(UserWarning):
    """An estimation ran out of iterations before it reached its optimum."""
