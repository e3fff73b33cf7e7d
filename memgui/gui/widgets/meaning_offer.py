"""The offer to search by meaning: it says what the model would add, and turns it on with one click."""

from pathlib import Path

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QFileDialog, QFrame

from memgui import meaning
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import Icon, button, label, row


class MeaningOffer(QFrame):
    def __init__(self, session: Session, scheduler: Scheduler, *, always: bool = False) -> None:
        """Build the offer. Unless shown `always`, it is a strip that goes once meaning is on."""
        super().__init__()
        self.setObjectName("card" if always else "bar")
        self._session, self._scheduler, self._always = session, scheduler, always
        self.text = label(tone="muted", wrap=True)
        self.download_button = button("Download (23 MB)", scheduler.index, "link")
        self.folder_button = button("From a folder…", self._choose_folder, "link")
        self.off_button = button(
            "Turn off", lambda: session.write(lambda store, progress: meaning.turn_off(store)), "link"
        )
        layout = row(
            Icon("search", "accent"),
            self.text,
            self.download_button,
            self.folder_button,
            self.off_button,
            margins=(16, 7, 12, 7),
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._wanted = True
        scheduler.jobs_changed.connect(self._show)
        self._show()

    def want(self, wanted: bool) -> None:
        """Say whether the strip should show while meaning is off."""
        self._wanted = wanted
        self._show()

    @Slot()
    def _show(self) -> None:
        overview, busy = self._session.overview, self._scheduler.indexing
        enabled = overview is not None and overview.meaning.enabled
        if enabled:
            self.text.setText("Search and consolidation go by meaning as well as by words.")
        elif busy:
            self.text.setText("Getting the model…")
        else:
            self.text.setText(
                "memgui compares words only. With a small model on this computer it also compares meaning."
            )
        for on_button in (self.download_button, self.folder_button):
            on_button.setVisible(not (enabled or busy))
        self.off_button.setVisible(enabled)
        hidden = not self._always and (enabled or overview is None or not self._wanted)
        if hidden or self.parentWidget():  # showing it before it has a parent would open a window
            self.setHidden(hidden)

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self.window(), "The folder of all-MiniLM-L6-v2"):
            self._scheduler.index(Path(folder))
