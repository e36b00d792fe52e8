"""The one exception that reaches users as a message rather than a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the file or setting, and the remedy."""
