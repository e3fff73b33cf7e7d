"""A check of the store, its index, its sources and its backups. It changes nothing."""

import stat
import sys
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memgui import meaning
from memgui.backup import rescue, rotation
from memgui.backup.status import health
from memgui.domain import phrases
from memgui.errors import DamagedStoreError, NotFoundError, explain
from memgui.model import Actor
from memgui.sources import invisible_text
from memgui.sources.status import standings
from memgui.store import integrity, opening
from memgui.store.backup import ledger
from memgui.store.database import Store, spare_ledger
from memgui.store.erase import erasure
from memgui.util import control_chars
from memgui.util.progress import SILENT, Progress

Level = Literal["good", "warning", "fault"]
_PLACES_AT_MOST = 20


class Check(Struct, frozen=True):
    name: str
    level: Level
    finding: str


class Diagnosis(Struct, frozen=True):
    checks: list[Check]
    sound: bool
    """False if any check found a fault. A warning is something to do, and no damage."""

    @property
    def message(self) -> str:
        rows = (f"{one.name:<9}{one.level:<9}{one.finding}" for one in self.checks)
        return "\n".join(row.replace("\n", "\n" + " " * 18) for row in rows)


def examine(store: Store, progress: Progress = SILENT) -> Diagnosis:
    checks = []
    for done, (name, check) in enumerate(_CHECKS.items()):
        progress.report(f"Checking: {name.lower()}", done / len(_CHECKS))
        try:
            checks.append(Check(name, *check(store)))
        except DamagedStoreError as error:
            checks.append(Check(name, "fault", str(error)))
    return Diagnosis(checks, all(one.level != "fault" for one in checks))


def examine_file(store_path: Path, actor: Actor, progress: Progress = SILENT) -> Diagnosis:
    """`examine` without what opening does: it makes no store, and tidies nothing up."""
    if not (opening.is_there(store_path) or spare_ledger(store_path).exists()):
        raise NotFoundError(f"There is no store at {store_path}.")
    try:
        with Store(store_path, actor) as store:
            return examine(store, progress)
    except DamagedStoreError as error:
        return _unopened(store_path, error)


def _unopened(store_path: Path, error: DamagedStoreError) -> Diagnosis:
    """What can be said of a store that is gone, or too damaged to open."""
    backups = Check("Backups", "warning", "No backup of this store can be found.")
    if latest := rescue.latest_backup(store_path):
        backups = Check("Backups", *(_altered(latest) or ("good", f"The latest backup is {latest.path}")))
    return Diagnosis([Check("Store", "fault", str(error)), backups], sound=False)


def _contents(store: Store) -> tuple[Level, str]:
    if not store.is_sound():
        raise DamagedStoreError.at(store.path)
    with closing(store.connect()) as connection:
        if not integrity.all_steps_ended(connection):
            return "warning", "A job is running, or was cut short; the next start with room takes it back."
    return "good", "Every page and row is sound."


def _index(store: Store) -> tuple[Level, str]:
    with store.read() as tx:
        if missing := integrity.count_unsearchable(tx):
            return "fault", f"Search cannot find {phrases.count(missing, 'text')}; restore a backup."
        state = meaning.state(tx)
    if state.waiting:
        return "warning", "Some memories are not embedded yet; `memgui index` does it."
    return "good", f"Search by words{' and by meaning' * state.enabled} covers every memory."


def _privacy(store: Store) -> tuple[Level, str]:
    with store.read() as tx:
        if erasure.pending(tx):
            return "warning", "Forgotten text is still on disk: a program is reading it, or the disk is full."
    if sys.platform != "win32" and store.path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return "warning", f"Other users may be able to read {store.path}; `chmod 600` closes it."
    return "good", "No erasure is waiting, and the store is yours alone."


def _backups(store: Store) -> tuple[Level, str]:
    with store.read() as tx:
        latest = ledger.newest_first(tx, 1)
    if latest and (finding := _altered(*latest)):
        return finding
    found = health(store)
    return "good" if found.level == "good" else "warning", f"{found.note}. {found.cause}".strip()


def _altered(backup: ledger.Backup) -> tuple[Level, str] | None:
    try:
        whole = rotation.digest(Path(backup.path)) == backup.sha256
    except OSError as error:
        return "warning", f"The latest backup cannot be read: {explain(error)}"
    return None if whole else ("warning", f"The latest backup is not as it was written: {backup.path}")


def _sources(store: Store) -> tuple[Level, str]:
    linked = standings(store)
    notes = [
        f"{one.name}: {note.rstrip('.')}." for one in linked for note in (one.trouble, *one.remarks) if note
    ]
    if notes:
        return "warning", "\n".join(notes)
    return "good", f"{phrases.count(len(linked), 'source')} in step." if linked else "Nothing is linked."


def _text(store: Store) -> tuple[Level, str]:
    if not (places := invisible_text.places(store)):
        return "good", "No memory or linked file has invisible characters."
    lines = [f"{name}: {phrases.count(count, 'invisible character')}." for name, count in places]
    if (more := len(lines) - _PLACES_AT_MOST) > 0:
        lines[_PLACES_AT_MOST:] = [f"And {phrases.count(more, 'more place')}."]
    advice = f"An agent reads what memgui shows as {control_chars.MARK}. An edit can delete it."
    return "warning", "\n".join([advice, *lines])


_CHECKS = {
    "Store": _contents,
    "Index": _index,
    "Privacy": _privacy,
    "Sources": _sources,
    "Text": _text,
    "Backups": _backups,
}
