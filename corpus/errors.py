"""Failures that a user can act on. The command line prints them without a traceback."""


class CrawlsiftError(Exception):
    """The job cannot finish. The message names the file, the cause and the remedy."""

    exit_status = 1


class UsageError(CrawlsiftError):
    """The call or the recipe is wrong."""

    exit_status = 2


class NoInputError(UsageError):
    """A path or a glob finds no input."""


class UnreadableInputError(CrawlsiftError):
    """An input cannot be read at all, as opposed to being damaged in places."""


class MissingInputError(UnreadableInputError):
    """A server says that it has no such file."""
