"""Progress reports and cancellation for work that takes long."""

from collections.abc import Callable

from msgspec import Struct

from memgui.errors import CancelledError


class ProgressStatus(Struct, frozen=True):
    label: str
    fraction: float | None = None


class Progress(Struct, frozen=True):
    """What long work is given, to report how far it is and to learn that it should stop."""

    listener: Callable[[ProgressStatus], None] = lambda status: None
    cancelled: Callable[[], bool] = lambda: False

    def report(self, label: str, fraction: float | None = None) -> None:
        """Tell the listener how far the work is. Raises `CancelledError` once the work is cancelled."""
        if self.cancelled():
            raise CancelledError
        self.listener(ProgressStatus(label, fraction))

    def listener_only(self) -> "Progress":
        """A copy that reports but cannot be cancelled.

        It is for work that cannot be taken back, and so must not stop half way.
        """
        return Progress(self.listener)


SILENT = Progress()
