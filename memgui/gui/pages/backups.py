"""The Backups page: the files, their schedule and rotation, and the passphrase."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QRect, QSignalBlocker, Slot
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractButton, QFrame, QSpinBox

from memgui.backup import rotation, status
from memgui.backup.status import BackupStatus, ListedBackup
from memgui.domain import phrases
from memgui.gui.pages.base import Page, loaded, show_one_selected, split, title_bar
from memgui.gui.runtime.session import Session
from memgui.gui.shell.commands import Commands
from memgui.gui.widgets import painting, richtext, widths
from memgui.gui.widgets.basics import STRETCH, ElidedLabel, button, card, column, label, panel, row, side_pane
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.forms import choices, form
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.table import Column, LazyTable
from memgui.store import config
from memgui.util.times import to_micros

_SCHEDULES = {
    0.0: "Only when I ask",
    1.0: "Every hour",
    6.0: "Every 6 hours",
    24.0: "Every day",
    168.0: "Every week",
}
# state: (tone, what it means)
_STATES = {
    "verified": ("good", "Read back after it was written"),
    "tested": ("accent", "Opened with the passphrase"),
    "missing": ("bad", "The file is not there. Is its drive connected?"),
    "altered": ("bad", "The file is no longer as it was written"),
}


def _paint_backup(painter: QPainter, area: QRect, backup: ListedBackup) -> None:
    note = phrases.count(backup.records) + (" · earlier passphrase" if backup.earlier_passphrase else "")
    painting.two_lines(painter, area, StyledLine(phrases.day_and_time(backup.created_at)), StyledLine(note))


def _paint_state(painter: QPainter, area: QRect, backup: ListedBackup) -> None:
    painting.pill(painter, area, backup.state.capitalize(), _STATES[backup.state][0])


def _kept_as(backup: ListedBackup) -> str:
    return (backup.kept_as or ("goes next" if backup.state in ("verified", "tested") else "")).capitalize()


class BackupsPage(Page):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(session)
        self._commands = commands
        self.selected: ListedBackup | None = None
        self.summary, self.warning = ElidedLabel(), label(wrap=True)
        self.passphrase_button = button("Change passphrase…", commands.change_passphrase)
        bar = title_bar(
            "Backups",
            self.summary,
            self.passphrase_button,
            button("Restore from a file…", commands.restore),
        )
        warning = row(self.warning, button("Back up now", commands.back_up), margins=(16, 8, 16, 8))
        warning.setStretch(0, 1)
        self.banner = panel(warning, "banner")
        self.banner.hide()
        columns = [
            Column[ListedBackup](
                "Backup", 0, _paint_backup, lambda backup: phrases.day_and_time(backup.created_at)
            ),
            Column.of_text(
                "Size", widths.for_texts("888 bytes"), lambda backup: phrases.file_size(backup.size)
            ),
            Column[ListedBackup](
                "State",
                widths.for_pills(map(str.capitalize, _STATES)),
                _paint_state,
                lambda backup: backup.state,
            ),
            Column.of_text("Kept as", 7, _kept_as),
        ]
        self.table = LazyTable(session, "Backups", columns)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.table.setMinimumWidth(460)
        side = side_pane(
            self._backup_card(), self._schedule_card(), self._rotation_card(), spacing=12, at_least=340
        )
        self.empty = EmptyState("backups", button("Set up backups…", commands.back_up, "primary"))
        self.empty.say(
            "No backup yet",
            "Choose a passphrase once. After that an encrypted backup takes one click, or runs by itself.",
        )
        self._body = Fillable(split(self.table, side, (750, 400)), self.empty, self.table)
        self.lay_out(bar, self.banner, self._body, body=self._body, table=self.table)
        self.table.selection_changed.connect(self._on_selection)

    def offered(self) -> Sequence[QAbstractButton]:
        return self.test_button, self.restore_button

    def _backup_card(self) -> QFrame:
        self._heading, self.details = label(strong=True), RichText("The backup")
        self.test_button = button("Test a restore…", lambda: self._commands.test_restore(self._path()))
        self.restore_button = button("Restore…", lambda: self._commands.restore(self._path()))
        self.reminder = label(tone="muted", scale=0.92, wrap=True)
        return card(
            self._heading, self.details, row(self.test_button, self.restore_button, STRETCH), self.reminder
        )

    def _schedule_card(self) -> QFrame:
        self.schedule, self.folder = choices(_SCHEDULES), ElidedLabel("text")
        self.schedule.activated.connect(self._save_schedule)
        folder = row(self.folder, button("Change…", self._commands.back_up_elsewhere))
        note = label(
            "It runs while this window is open. For other times, schedule the command “memgui backup”.",
            "muted",
            0.92,
            wrap=True,
        )
        return card(
            label("Schedule", strong=True), form(("Back up", self.schedule), ("Folder", folder)), note
        )

    def _rotation_card(self) -> QFrame:
        self.keep = {
            name: QSpinBox(minimum=int(name == "recent"), maximum=rotation.AT_MOST)
            for name in rotation.Rotation.__struct_fields__
        }
        boxes = row(spacing=8)
        for name, box in self.keep.items():
            box.setKeyboardTracking(False)
            box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
            box.setAccessibleName(f"{name.capitalize()} backups to keep")
            box.valueChanged.connect(self._save_rotation)
            boxes.addLayout(column(label(name.capitalize(), "muted"), box, spacing=4), 1)
        note = "The rest go after the next backup, but never the newest that was tested."
        return card(label("How many to keep", strong=True), boxes, label(note, "muted", 0.92, wrap=True))

    def _path(self) -> str:
        return self.selected.path if self.selected else ""

    @Slot()
    def _save_schedule(self) -> None:
        hours = self.schedule.currentData()
        self.session.write(lambda store, progress: config.save(store, {"every_hours.backup": hours}))

    @Slot()
    def _save_rotation(self) -> None:
        numbers = {name: box.value() for name, box in self.keep.items()}
        self.session.write(lambda store, progress: rotation.configure(store, numbers))

    def refresh(self) -> None:
        self.session.read("backups", status.standing, self._show, "slow")

    def _show(self, found: BackupStatus) -> None:
        rows = {to_micros(backup.created_at): backup for backup in found.backups}
        show_one_selected(self.table, loaded(rows))
        self._on_selection()
        self._body.set_filled(rows)
        self.passphrase_button.setVisible(found.ready)
        size = phrases.file_size(sum(backup.size for backup in found.backups if backup.state != "missing"))
        self.summary.setText(f"{phrases.count(len(rows), 'backup')}, {size}" if rows else "")
        self.warning.setText(f"{found.health.note}. {found.health.cause}")
        self.banner.setVisible(found.health.level in ("old", "failed"))
        self.folder.setText(found.folder)
        opened = max(
            (
                backup.opened_at
                for backup in found.backups
                if backup.opened_at and not backup.earlier_passphrase
            ),
            default=None,
        )
        typed = f" You last typed it {phrases.ago(opened)}." if opened else ""
        self.reminder.setText(f"A test changes nothing, and shows that you still know the passphrase.{typed}")
        if self.schedule.findData(hours := float(found.every_hours)) < 0:
            self.schedule.addItem(f"Every {hours:g} hours", hours)
        self.schedule.setCurrentIndex(self.schedule.findData(hours))
        for name, box in self.keep.items():
            if not box.hasFocus():
                with QSignalBlocker(box):
                    box.setValue(getattr(found.rotation, name))

    @Slot()
    def _on_selection(self) -> None:
        self.selected = backup = next(map(self.table.item, self.table.selected_keys()), None)
        for action in (self.test_button, self.restore_button):
            action.setEnabled(backup is not None and backup.state != "missing")
        if backup:
            tested = (
                f" {phrases.ago(backup.opened_at)}" if backup.opened_at and backup.state == "tested" else ""
            )
            facts = {
                "File": Path(backup.path).name,
                "In": str(Path(backup.path).parent),
                "State": _STATES[backup.state][1] + tested,
                "Opens with": "An earlier passphrase" if backup.earlier_passphrase else "",
            }
            self._heading.setText(f"Backup of {phrases.day_and_time(backup.created_at)}")
            self.details.show_html(richtext.facts(facts))
