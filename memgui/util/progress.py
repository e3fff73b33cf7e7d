"""How long work reports on itself and learns that it should stop."""

from collections.abc import Callable

from msgspec import Struct

from memgui.errors import CancelledError


class ProgressStatus(Struct, frozen=True):
    label: str
    fraction: float | None = None


class Progress(Struct, frozen=True):
    listener: Callable[[ProgressStatus], None] = lambda status: None
    cancelled: Callable[[], bool] = lambda: False

    def report(self, label: str, fraction: float | None = None) -> None:
        """Tell the listener. This is also where the work stops once it is cancelled."""
        if self.cancelled():
            raise CancelledError
        self.listener(ProgressStatus(label, fraction))

    def listener_only(self) -> "Progress":
        """For work that cannot be taken back, and so must not stop half way."""
        return Progress(self.listener)


SILENT = Progress()
