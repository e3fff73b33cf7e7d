"""Little-trusted inferences are old and were never recalled. Approving archives them."""

from memgui.domain import phrases
from memgui.proposals.declaration import Labels
from memgui.proposals.stale_notes import stale_kind
from memgui.store.review import shortlists

_DISTRUSTED_BELOW = 0.3

KIND = stale_kind(
    "stale_inferred",
    Labels("Old guesses", "muted", "Unused inferences have gone stale", "Archive", "Keep"),
    turn=40,
    older_than=lambda moment: shortlists.unused_inferences(moment, _DISTRUSTED_BELOW),
    counted=lambda number: f"{phrases.count(number, 'inference')} with trust under 30%",
)
