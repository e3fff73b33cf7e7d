"""A memory's links, both ways: as a list, and as a small graph."""

import math

from PySide6.QtCore import QPointF, QRect, Qt, Signal, Slot
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.dialogs.link import LinkDialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import painting, richtext
from memgui.gui.widgets.basics import column, label
from memgui.gui.widgets.richtext import RichText
from memgui.memories import editing
from memgui.memories.browsing import Detail, Neighbour
from memgui.model import JournalEntry, Outcome

_NODES_AT_MOST = 8


class LinkGraph(QWidget):
    """Draws a memory in the middle, its neighbours on either side, and arrows the way the links point."""

    opened_memory = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._neighbours: list[Neighbour] = []
        self.setAccessibleName("Graph of related memories")
        self.setMouseTracking(True)

    def show_neighbours(self, neighbours: list[Neighbour]) -> None:
        self._neighbours = [neighbour for neighbour in neighbours if neighbour.record][:_NODES_AT_MOST]
        self.setFixedHeight(math.ceil(len(self._neighbours) / 2) * self._row_height() + 6)
        self.setVisible(bool(self._neighbours))
        self.update()

    def _row_height(self) -> int:
        return self.fontMetrics().height() + 18

    def nodes(self) -> list[tuple[QRect, Neighbour]]:
        """Each neighbour, with the box that it is drawn in."""
        width, height = self.width() * 38 // 100, self._row_height()
        return [
            (
                QRect((self.width() - width) * (1 - index % 2), index // 2 * height + 7, width, height - 8),
                neighbour,
            )
            for index, neighbour in enumerate(self._neighbours)
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        centre = QPointF(self.width() / 2, self.height() / 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for box, neighbour in self.nodes():
                edge = QPointF(box.left() if box.left() else box.right() + 1, box.center().y() + 1)
                _arrow(painter, *((centre, edge) if neighbour.outgoing else (edge, centre)))
                archived = neighbour.record is not None and neighbour.record.state == "archived"
                painting.rounded(painter, box, "muted_soft" if archived else "selection", 6)
                text = phrases.headline(neighbour.record, 60).replace("`", "") if neighbour.record else ""
                painting.text(
                    painter,
                    box.adjusted(8, 0, -6, 0),
                    text,
                    "muted" if archived else "accent",
                    theme.font(painting.SMALL),
                )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("accent"))
            painter.drawEllipse(centre, 6, 6)

    def _at(self, event: QMouseEvent) -> Neighbour | None:
        return next(
            (neighbour for box, neighbour in self.nodes() if box.contains(event.position().toPoint())), None
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setCursor(Qt.CursorShape.PointingHandCursor if self._at(event) else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if neighbour := self._at(event):
            self.opened_memory.emit(neighbour.id)


def _arrow(painter: QPainter, start: QPointF, end: QPointF) -> None:
    painter.setPen(QPen(theme.colour("faint"), 1.2))
    painter.setBrush(theme.colour("faint"))
    painter.drawLine(start, end)
    angle, tip = math.atan2(end.y() - start.y(), end.x() - start.x()), start + (end - start) * 0.62
    wings = (tip - QPointF(math.cos(angle + turn), math.sin(angle + turn)) * 6 for turn in (-0.5, 0.5))
    painter.drawPolygon(QPolygonF([tip, *wings]))


class Links(QWidget):
    opened_memory = Signal(str)
    opened_entry = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._record_id = ""
        self._neighbours: list[Neighbour] = []
        self._entries: list[JournalEntry] = []
        self.graph, self.listing = LinkGraph(), RichText("Related memories")
        self.setLayout(column(label("Related", scale=1.06, strong=True), self.graph, self.listing))
        self.graph.opened_memory.connect(self.opened_memory)
        self.listing.commanded.connect(self._obey)

    def show_for(self, detail: Detail, *, editable: bool) -> None:
        self._record_id, self._neighbours = detail.record.id, detail.neighbours
        self.graph.show_neighbours(detail.neighbours)
        self._entries = detail.entries
        lines = [_line(index, neighbour, editable) for index, neighbour in enumerate(detail.neighbours)]
        if detail.entries:
            entries = richtext.command_link(phrases.count(len(detail.entries), "journal entry"), "journal")
            lines.append(f'<p><span class="muted">derived from</span> {entries}</p>')
        self.listing.show_html("".join(lines))
        self.setVisible(bool(lines))

    def choose(self) -> None:
        """Open the dialog that links this memory to another."""
        LinkDialog(self, self._session, self._record_id).open()

    @Slot(str)
    def _obey(self, command: str) -> None:
        if command == "journal":
            self.opened_entry.emit(self._entries[0])
            return
        verb, _, index = command.partition("/")
        neighbour = self._neighbours[int(index)]
        if verb == "open":
            self.opened_memory.emit(neighbour.id)
            return
        ends = (self._record_id, neighbour.id) if neighbour.outgoing else (neighbour.id, self._record_id)
        self._session.write(
            lambda store, progress: Outcome(
                "Removed the link.", editing.unlink(store, *ends, neighbour.type).step
            )
        )


def _line(index: int, neighbour: Neighbour, editable: bool) -> str:
    relation = richtext.escaped(phrases.relation(neighbour.type, outgoing=neighbour.outgoing))
    target = "something that was forgotten"
    if neighbour.record:
        target = richtext.command_link(
            phrases.headline(neighbour.record, 80).replace("`", ""), f"open/{index}"
        )
    remove = " · " + richtext.command_link("Unlink", f"unlink/{index}") if editable else ""
    return f'<p><span class="muted">{relation}</span> {target}{remove}</p>'
