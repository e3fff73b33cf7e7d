"""A memory's attachments: previewed, saved, added and removed."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QFileDialog, QLabel, QWidget

from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import ElidedLabel, Item, button, card, column, label, refill, row
from memgui.memories import browsing, editing
from memgui.model import Attachment, Outcome, Record
from memgui.store.database import Store
from memgui.util.progress import Progress

Previews = dict[str, QImage | str]

# SVG is left out, since it can name other files.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp")
_PREVIEWED_BYTES_AT_MOST = 20 << 20
_PREVIEW_SIZE = QSize(270, 180)


def previews(store: Store, record: Record) -> Previews:
    """A thumbnail or the first lines of each attachment, by its SHA-256. Call it on a worker."""
    made: Previews = {}
    for file in record.attachments[:8]:
        if file.size > _PREVIEWED_BYTES_AT_MOST:
            continue
        if file.media_type in _IMAGE_TYPES:
            buffer = QBuffer()
            buffer.setData(QByteArray(browsing.attachment_data(store, file)))
            reader = QImageReader(buffer, QByteArray(file.media_type.removeprefix("image/").encode()))
            reader.setAutoDetectImageFormat(False)
            reader.setAutoTransform(True)
            if reader.size().boundedTo(_PREVIEW_SIZE) != reader.size():
                reader.setScaledSize(reader.size().scaled(_PREVIEW_SIZE, Qt.AspectRatioMode.KeepAspectRatio))
            made[file.sha256] = reader.read()
        elif file.media_type.startswith("text/") or file.media_type == "application/json":
            start = browsing.attachment_data(store, file)[:600].decode(errors="replace")
            made[file.sha256] = "\n".join(line[:80] for line in start.splitlines()[:6])
    return made


class Attachments(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._record_id = ""
        self._shown: object = None
        self._cards = column()
        self.setLayout(
            column(label("Attachments", scale=1.06, strong=True), self._cards, margins=(0, 0, 0, 6))
        )

    def show_for(self, record: Record, made: Previews, *, editable: bool) -> None:
        self._record_id = record.id
        if self._shown != (record.attachments, editable):
            self._shown = record.attachments, editable
            refill(
                self._cards,
                [self._card(file, made.get(file.sha256), editable) for file in record.attachments],
            )
        self.setVisible(bool(record.attachments))

    def _card(self, file: Attachment, preview: QImage | str | None, editable: bool) -> QWidget:
        name = ElidedLabel("text")
        name.setText(file.name)
        controls: list[Item] = [
            label(phrases.file_size(file.size), "muted"),
            button("Save…", partial(self._save, file), "link"),
        ]
        controls += [button("Remove", partial(self._remove, file), "link")] if editable else []
        shown: list[Item] = []
        if isinstance(preview, QImage) and not preview.isNull():
            shown.append(picture := QLabel(pixmap=QPixmap.fromImage(preview)))
            picture.setAccessibleName(f"Preview of {file.name}")
        elif isinstance(preview, str):
            shown.append(text := label(preview, "muted", wrap=True))
            text.setFont(theme.font(0.94, mono=True))
        return card(*shown, row(name, *controls, spacing=4))

    def choose(self) -> None:
        """Ask for files, and attach them to the memory."""
        record_id = self._record_id
        if paths := [Path(name) for name in QFileDialog.getOpenFileNames(self.window(), "Attach files")[0]]:
            message = f"Attached {phrases.count(len(paths), 'file')}. The memory is now kept forever."
            self._session.write(
                lambda store, progress: Outcome(message, editing.attach(store, record_id, paths).step)
            )

    def _remove(self, file: Attachment) -> None:
        record_id = self._record_id
        self._session.write(
            lambda store, progress: Outcome(
                f"Removed {file.name}.", editing.detach(store, record_id, file).step
            )
        )

    def _save(self, file: Attachment) -> None:
        def save(store: Store, progress: Progress) -> Outcome:
            browsing.save_attachment(store, file, Path(chosen), replace=True)  # the dialog has asked
            return Outcome(f"Saved {chosen}.")

        if chosen := QFileDialog.getSaveFileName(self.window(), "Save attachment", Path(file.name).name)[0]:
            self._session.job(save)
