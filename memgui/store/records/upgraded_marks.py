"""Makes the copies of a secret memory secret, in a store in which release 0.1.0 left them public."""

from memgui.model import Actor
from memgui.store import config
from memgui.store.database import Store
from memgui.store.records import secret_marks
from memgui.store.records.steps import Intent, change


def apply(store: Store) -> None:
    """Mark the copies as secret, if the migration has asked for it. A migration itself makes no step."""
    if not config.read_local(store, secret_marks.UNAPPLIED, bool):
        return
    upgrade = store.acting_as(Actor("memgui", "upgrade"))
    with change(upgrade, Intent("Mark copies of secret memories", kind="final")) as step:
        step.apply(secret_marks.marking_copies(step.tx, None))
        step.tx.set_local(secret_marks.UNAPPLIED, None)
