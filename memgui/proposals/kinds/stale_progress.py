"""Progress notes are old and were never recalled. Approving archives them."""

from memgui.domain import phrases
from memgui.proposals.declaration import Labels
from memgui.proposals.stale_notes import stale_kind
from memgui.store.review import shortlists

KIND = stale_kind(
    "stale_progress",
    Labels("Old progress", "muted", "Progress notes have gone stale", "Archive", "Keep"),
    turn=30,
    older_than=shortlists.unused_progress,
    counted=lambda number: phrases.count(number, "progress note"),
)
