"""The problems that a user can act on. Any other exception is a bug in memgui."""


class MemguiError(Exception):
    """Something was refused or failed; the message names the cause in one line."""


class InvalidInputError(MemguiError):
    """A value or a file is not acceptable."""


class LimitError(InvalidInputError):
    """A value or a file is too large, or too deeply nested."""


class NotFoundError(MemguiError):
    """No memory, proposal or step has that id."""


class ConflictError(MemguiError):
    """The change would overwrite a later one."""


class UnconfirmedError(MemguiError):
    """It would replace something, and the user has not said yes."""


class HeldError(MemguiError):
    """A legal hold freezes the memory."""

    PERSON_ONLY = "Only a person can release a legal hold, in the window or the command line."


class StoreError(MemguiError):
    """The store cannot be opened, read or written."""


class DamagedStoreError(StoreError):
    """The store's file is not a sound database."""

    WORDING = "The store {path} is damaged; restore a backup."

    @classmethod
    def at(cls, path: object) -> "DamagedStoreError":
        return cls(cls.WORDING.format(path=path))


class MissingStoreError(DamagedStoreError):
    """The store's file is gone, and an empty one in its place would hide that it has backups."""

    WORDING = "The store {path} is gone, but it has backups; move it back, restore one, or start afresh."


class UnfinishedErasureError(StoreError):
    """The text is out of every memory, and its bytes are still in the store's files."""


class BackupError(MemguiError):
    """A backup cannot be made or opened."""


class PassphraseError(BackupError):
    """The passphrase is missing, too weak or wrong."""


class ModelError(MemguiError):
    """The embedding model cannot be fetched or loaded."""


class CancelledError(MemguiError):
    """The user stopped the work."""

    def __init__(self, message: str = "Cancelled. Nothing was changed.") -> None:
        super().__init__(message)


def explain(error: MemguiError | OSError) -> str:
    """The one line to show for a problem that is not a bug."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def whereabouts(bug: BaseException) -> str:
    """Where a bug happened, and not its message, which might quote a memory."""
    import traceback

    trace = "".join(traceback.format_tb(bug.__traceback__))
    return f"{type(bug).__name__}\n{trace}{''.join(getattr(bug, '__notes__', ()))}"
