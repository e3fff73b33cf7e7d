"""A check of the store, its index, its sources and its backups. It changes nothing."""

import stat
import sys
from contextlib import closing
from typing import Literal

from msgspec import Struct

from memgui import meaning, phrases
from memgui.backup.status import standing
from memgui.errors import DamagedStoreError
from memgui.progress import SILENT, Progress
from memgui.sources.status import standings
from memgui.store import erasure, soundness
from memgui.store.database import Store

Level = Literal["good", "warning", "fault"]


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
        return "\n".join(f"{one.name:<9}{one.level:<9}{one.finding}" for one in self.checks)


def examine(store: Store, progress: Progress = SILENT) -> Diagnosis:
    checks = []
    for done, (name, check) in enumerate(_CHECKS.items()):
        progress.report(f"Checking: {name.lower()}", done / len(_CHECKS))
        try:
            checks.append(Check(name, *check(store)))
        except DamagedStoreError as error:
            checks.append(Check(name, "fault", str(error)))
    return Diagnosis(checks, all(one.level != "fault" for one in checks))


def _contents(store: Store) -> tuple[Level, str]:
    with store.plain_errors(), closing(store.connect()) as connection:
        if not soundness.is_sound(connection):
            return "fault", f"{store.path} is damaged; restore a backup."
    return "good", "Every page and row is sound."


def _index(store: Store) -> tuple[Level, str]:
    with store.read() as tx:
        if missing := soundness.count_unsearchable(tx):
            return "fault", f"Search cannot find {phrases.count(missing, 'text')}; restore a backup."
        state = meaning.state(tx)
    if state.waiting:
        return "warning", "Some memories are not embedded yet; `memgui index` does it."
    return "good", f"Search by words{' and by meaning' * state.enabled} covers every memory."


def _privacy(store: Store) -> tuple[Level, str]:
    with store.read() as tx:
        if erasure.pending(tx):
            return "warning", "Forgotten text is still on disk, until other programs stop reading the store."
    if sys.platform != "win32" and store.path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return "warning", f"Other users may be able to read {store.path}; `chmod 600` closes it."
    return "good", "No erasure is waiting, and the store is yours alone."


def _backups(store: Store) -> tuple[Level, str]:
    found = standing(store)
    if found.backups and (latest := found.backups[0]).state in ("missing", "altered"):
        return "warning", f"The latest backup is {latest.state}: {latest.path}"
    note = f"{found.health.note}. {found.health.cause}".strip()
    return "good" if found.health.level == "good" else "warning", note


def _sources(store: Store) -> tuple[Level, str]:
    linked = standings(store)
    notes = [
        f"{one.name}: {note.rstrip('.')}." for one in linked for note in (one.trouble, *one.remarks) if note
    ]
    if notes:
        return "warning", " ".join(notes)
    return "good", f"{phrases.count(len(linked), 'source')} in step." if linked else "Nothing is linked."


_CHECKS = {"Store": _contents, "Index": _index, "Privacy": _privacy, "Sources": _sources, "Backups": _backups}
