"""Where the user overrules an agent, the agent's side goes into the history, so that undo returns to it."""

from typing import Any

from memgui.memories.landmarks import Landmarks
from memgui.model import REMOVED, Update
from memgui.sources.sync import syncing
from memgui.sources.sync.forgotten import ForgottenInFile
from memgui.sources.writeback.drafting import WaitingMemory
from memgui.sources.writeback.folder import Folder
from memgui.store.database import Store
from memgui.store.erase import erased_secrets
from memgui.store.query import queries
from memgui.store.records.steps import Intent, OpenStep
from memgui.store.sources.linked import LinkedSource


def keep_overwritten(store: Store, link: LinkedSource, conflicts: list[WaitingMemory]) -> None:
    folders = {path: Folder(store, link, path) for path in {conflict.path.parent for conflict in conflicts}}
    theirs = {
        conflict.placed.id: _as_in_file(store, folders[conflict.path.parent], conflict)
        for conflict in conflicts
    }
    with store.write() as tx:
        records = queries.by_id(tx, theirs)
        mine = {key: {name: getattr(record, name) for name in theirs[key]} for key, record in records.items()}
        for actor, label, side in (
            (syncing.as_agent(store, link), f"Sync {link.agent}", theirs),
            (store, "Overwrite the file's change", mine),
        ):
            step = OpenStep(actor, tx, Intent(label))
            step.apply([Update(key, side[key]) for key in records])
            step.close()


def _as_in_file(store: Store, folder: Folder, conflict: WaitingMemory) -> dict[str, Any]:
    """The changes that would make a memory say what its file does. They bring back nothing forgotten."""
    if not conflict.placed.present:
        return {"archived_reason": REMOVED}
    for entry in folder.by_shape(conflict.path)[conflict.placed.shape]:
        text = folder.content(conflict.path).text or ""
        with store.read() as tx:
            secrets = erased_secrets.load(tx)
            forgotten = ForgottenInFile(tx, conflict.path, text, [entry], Landmarks().place_of(conflict.path))
        if forgotten.shown(entry) != entry.values["text"]:
            return {}
        names = ("text", "title") if conflict.placed.whole else ("text",)
        said = {name: entry.values[name] for name in names if name in entry.values}
        return secrets.cleaned(said) | {"archived_reason": None}
    return {}
