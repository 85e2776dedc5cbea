"""The fault that a study records and moves on from."""

from pipeline.errors import UserError


class Diverged(UserError):
    """A loss or a weight is not finite."""
