"""What a job raises."""


class Error(Exception):
    """A job failed. The message is the command's."""

    __module__ = "tallymill"


class UsageError(Error, ValueError):
    """The options make no sense."""

    __module__ = "tallymill"


class JobWarning(UserWarning):
    """A warning of the command's, such as one about a skipped record."""

    __module__ = "tallymill"
