"""One memory in full: its text, decay curve, attachments, history, links and fields."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from PySide6.QtCore import Qt, QUrl, Signal, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from memgui.domain import phrases
from memgui.gui.pages.memories import attachments, history
from memgui.gui.pages.memories.attachments import Attachments, Previews
from memgui.gui.pages.memories.links import Links
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import richtext
from memgui.gui.widgets.actions import action, fill_menu
from memgui.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    Pill,
    button,
    card,
    column,
    label,
    menu_button,
    panel,
    refill,
    row,
    side_pane,
)
from memgui.gui.widgets.inert import cut, literal
from memgui.gui.widgets.record_actions import RecordActions
from memgui.gui.widgets.richtext import RichText
from memgui.memories import browsing, editing
from memgui.memories.browsing import Detail
from memgui.model import Outcome, Query, Record
from memgui.sources import status
from memgui.sources.writeback import save_to
from memgui.store.database import Store
from memgui.util.progress import Progress

if TYPE_CHECKING:
    from memgui.gui.pages.memories.curve import CurveChart, CurveData

_SHORT = 600
_TITLE_AT_MOST = 300
_TARGETS_AT_MOST = 40
_EDITABLE = (".md", ".mdc", ".markdown", ".cursorrules", ".json", ".jsonl")


class ShownMemory(Struct, frozen=True):
    """All that `DetailView` needs to show a memory, prepared on a worker."""

    detail: Detail
    body: str
    history: str
    properties: str
    previews: Previews
    remarks: list[str]


def load(key: int, query: Query, store: Store) -> ShownMemory | None:
    if (detail := browsing.detail(store, key, query.as_of)) is None:
        return None
    record = detail.record
    title = f"<p><b>{richtext.escaped(cut(record.title, _TITLE_AT_MOST))}</b></p>" if record.title else ""
    changes = history.markup(detail, restorable=query.as_of is None and not record.legal_hold)
    return ShownMemory(
        detail,
        title + richtext.markdown(record.text),
        changes,
        richtext.facts(phrases.properties(record) | {"Id": record.id}),
        attachments.previews(store, record),
        status.remarks(store, record) if query.as_of is None else [],
    )


class DetailView(QWidget):
    opened_memory = Signal(str)
    opened_entry = Signal(object)

    def __init__(self, session: Session, actions: RecordActions) -> None:
        super().__init__()
        self._session = session
        self.record: Record | None = None
        self.editable = False
        self.chart: CurveChart | None = None
        self._pills, self.place = row(spacing=6), ElidedLabel()
        self.body, self.history, self.properties = (
            RichText("Text", 1.08),
            RichText("History"),
            RichText("Fields", 0.94),
        )
        self.attachments, self.links = Attachments(session), Links(session)

        self.similar = RichText("Similar memories")
        self._similar_section = panel(column(label("Similar", scale=1.06, strong=True), self.similar))
        self._similar_section.hide()
        self.edit_button = button("Edit")
        quick = actions.still_true, actions.keep_forever, actions.unarchive, actions.release, actions.archive
        self.quick_buttons = {command: button(command.text(), command.trigger) for command in quick}
        self._extras = [
            action(self, "Attach a file…", self.attachments.choose),
            action(self, "Link to a memory…", self.links.choose),
        ]
        self.remarks, self.save_menu = label(tone="warn", scale=0.94, wrap=True), QMenu("Save to…", self)
        self.open_action = action(self, "Open in editor", self._open_file)
        more = menu_button(
            "More",
            fill_menu(
                QMenu(self),
                [self.open_action, self.save_menu.menuAction(), *self._extras, None, *actions.all],
            ),
        )
        self._buttons = panel(row(self.edit_button, *self.quick_buttons.values(), more, STRETCH, spacing=6))

        self.fidelity, self.outlook = label(strong=True), ElidedLabel(scale=0.94)
        self.outlook.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._chart_slot = column()
        chart_room = panel(self._chart_slot)
        chart_room.setFixedHeight(self.fontMetrics().height() * 10)
        curve = card(row(self.fidelity, self.outlook), chart_room, spacing=2)
        headed = label("History", scale=1.06, strong=True), self.history, self.links, self._similar_section
        sections = *headed, label("Details", scale=1.06, strong=True), self.properties
        self._text_and_buttons = column(self.body, self.remarks, self._buttons, spacing=10)
        top = (
            row(self._pills, self.place),
            self._text_and_buttons,
            2,
            curve,
            4,
            self.attachments,
        )
        self._scroll = side_pane(*top, *sections)
        self.setLayout(column(self._scroll))
        self.history.commanded.connect(self._restore)
        self.links.opened_memory.connect(self.opened_memory)
        self.links.opened_entry.connect(self.opened_entry)
        self.similar.commanded.connect(self.opened_memory)

    def show_memory(self, shown: ShownMemory, query: Query) -> None:
        detail, previous = shown.detail, self.record
        self.record = record = detail.record
        self.editable = query.as_of is None and not record.legal_hold
        pills = [Pill(record.kind), Pill(record.layer)]
        pills += [Pill("Legal hold", "bad")] if record.legal_hold else []
        pills += [Pill(record.secrecy, "warn")] if record.secrecy != "public" else []
        refill(self._pills, pills)
        self.place.setText(phrases.place(record).replace("`", ""))
        self.body.show_html(shown.body, query.text)
        self.history.show_html(shown.history)
        self.properties.show_html(shown.properties)
        self.fidelity.setText(f"Fidelity {record.fidelity:.0%}")
        self.outlook.setText(phrases.outlook(record, detail.seen_at))
        self.attachments.show_for(record, shown.previews, editable=self.editable)
        self.links.show_for(detail, editable=self.editable)
        self._show_buttons(query)
        # Below a long text they would be out of sight.
        long = len(record.text) + len(record.title or "") + 40 * record.text.count("\n") > _SHORT
        direction = QBoxLayout.Direction
        self._text_and_buttons.setDirection(direction.BottomToTop if long else direction.TopToBottom)
        self.remarks.setText("\n".join(shown.remarks))
        self.remarks.setVisible(bool(shown.remarks))
        # Only text is handed to the desktop: a restored store could name a program.
        self.open_action.setVisible(
            bool(record.linked and record.source and record.source.path.lower().endswith(_EDITABLE))
        )
        self.save_menu.menuAction().setVisible(False)
        if self.editable and not record.linked and record.state == "active":
            self._session.read(self.save_menu, save_to.targets, self._show_targets)
        if previous is None or previous.id != record.id:
            self._scroll.verticalScrollBar().setValue(0)
            self._similar_section.hide()
        if query.as_of is None:
            self._session.read(
                self.similar, lambda store: browsing.similar(store, detail.key), self._show_similar, "slow"
            )
        # The first chart waits for pyqtgraph to load, which must not hold up the list's rows.
        self._session.read(
            self, partial(_load_curve, detail), self._show_curve, "rows" if self.chart else "slow"
        )

    def _show_buttons(self, query: Query) -> None:
        self._buttons.setVisible(query.as_of is None)
        self.edit_button.setVisible(self.editable)
        for extra in self._extras:
            extra.setVisible(self.editable)
        # The others are under More.
        offered = [command for command in self.quick_buttons if command.isVisible()][:2]
        for command, shown in self.quick_buttons.items():
            shown.setVisible(command in offered)

    def _open_file(self) -> None:
        if self.record and self.record.source:
            path = self.record.source.path
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
                self._session.failed.emit(f"This computer has no program set to open {path}.")

    def _show_targets(self, targets: list[save_to.SaveTarget]) -> None:
        self.save_menu.clear()
        for target in targets[:_TARGETS_AT_MOST]:
            self.save_menu.addAction(
                action(self.save_menu, literal(target.name), partial(self._save_to, Path(target.path)))
            )
        self.save_menu.menuAction().setVisible(bool(targets and self.record and not self.record.linked))

    def _save_to(self, path: Path) -> None:
        if record := self.record:
            self._session.job(lambda store, progress: save_to.save_to(store, record.id, path))

    def _show_similar(self, records: list[Record]) -> None:
        links = (
            richtext.command_link(phrases.headline(record, 110).replace("`", ""), record.id)
            for record in records
        )
        self.similar.show_html("".join(f"<p>{link}</p>" for link in links))
        self._similar_section.setVisible(bool(records))

    def _show_curve(self, data: "CurveData") -> None:
        from memgui.gui.pages.memories.curve import CurveChart

        if self.chart is None:
            self.chart = CurveChart()
            refill(self._chart_slot, [self.chart])
        self.chart.show_curve(data)

    @Slot(str)
    def _restore(self, revision: str) -> None:
        if record := self.record:

            def restore(store: Store, progress: Progress) -> Outcome:
                return Outcome(
                    f"Restored revision {revision}.",
                    editing.restore_revision(store, record.id, int(revision)).step,
                )

            self._session.write(restore)


def _load_curve(detail: Detail, store: Store) -> "CurveData":
    from memgui.gui.pages.memories import curve

    return curve.load(store, detail)
