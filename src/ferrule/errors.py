"""The error for a module that can't be built."""


class BuildError(Exception):
    """A module can't be built. The message gives the cause and the remedy."""

    __module__ = "ferrule"
