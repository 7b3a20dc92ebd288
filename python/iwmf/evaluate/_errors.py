from .._errors import Error


class EvaluationError(Error):
    """A fault of the user's input, shown as one line."""
