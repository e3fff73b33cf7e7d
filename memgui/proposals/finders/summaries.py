"""Journal entries that have not been dreamed, grouped by session, topic and pauses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from memgui import phrases
from memgui.model import JournalEntry
from memgui.progress import Progress
from memgui.proposals import summarise
from memgui.store.findings import Finding

PAUSE = timedelta(minutes=45)
_TURNS_AT_MOST = 200


def groups(entries: Sequence[JournalEntry]) -> list[list[JournalEntry]]:
    """The earliest first. `entries` are in the order spoken."""
    threads: dict[object, list[list[JournalEntry]]] = defaultdict(list)
    for entry in entries:
        # What is concealed gets a summary of its own, so that it does not make the rest secret.
        thread = threads[entry.session_id, entry.topic, entry.concealed]
        if (
            not thread
            or entry.created_at - thread[-1][-1].created_at > PAUSE
            or len(thread[-1]) == _TURNS_AT_MOST
        ):
            thread.append([])
        thread[-1].append(entry)
    return sorted(
        (group for thread in threads.values() for group in thread), key=lambda group: group[0].created_at
    )


def find(found: list[list[JournalEntry]], *, promote_semantic: bool, progress: Progress) -> Iterator[Finding]:
    entries = sorted((entry for group in found for entry in group), key=lambda entry: entry.created_at)
    # Over all groups, since a pause or a new topic may lie between a statement and its retraction.
    rarity, taken_back = summarise.Rarity(entries), summarise.retractions(entries)
    for index, group in enumerate(found):
        progress.report("Dreaming", index / len(found))
        if sentences := summarise.choose(group, rarity, taken_back):
            session = f" of session “{group[0].session_id}”" if group[0].session_id else ""
            yield Finding(
                kind="summary",
                confidence=0.8,
                reason=(
                    f"{phrases.count(len(group), 'journal entry')}{session} from "
                    f"{phrases.day(group[0].created_at)}, in their own words."
                ),
                entries=group,
                details={
                    "sentences": sentences,
                    "facts": summarise.lasting(group, taken_back) if promote_semantic else [],
                },
            )
