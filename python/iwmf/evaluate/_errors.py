class EvaluationError(Exception):
    """A fault of the user's input, shown as one line."""
