"""Failures that end a command with one clear line. Anything else that is raised is a bug."""


class CommandError(Exception):
    """The job cannot be done. Status 1."""


class UsageError(CommandError):
    """The command was called wrongly. Status 2."""


class InterruptedCrawlError(CommandError):
    """A crawl had to stop early, and can go on later."""
