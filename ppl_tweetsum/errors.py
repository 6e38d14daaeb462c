"""The errors that are the user's to fix. The command prints their message and exits with 2."""


class InputError(ValueError):
    """A file, query or option cannot be used. The message names the cause and the remedy."""


class ModelError(InputError):
    """A model would be fitted wrongly. The message names the site."""
