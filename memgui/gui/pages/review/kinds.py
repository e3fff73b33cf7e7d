"""How each kind of proposal is named and coloured."""

from typing import NamedTuple


class Look(NamedTuple):
    name: str
    tone: str
    heading: str
    approve: str = "Approve"
    reject: str = "Leave it"
    editable: bool = True
    chooses: bool = False
    """The user can say which memory to keep."""
    always_asks: bool = False

    def among(self, memories: int) -> "Look":
        """The wording is for two memories; this is for any number."""
        if memories <= 2:
            return self
        return self._replace(
            heading=self.heading.replace("Two ", f"{memories:,} "), reject=self.reject.replace("both", "all")
        )


KINDS = {
    "secret": Look(
        "Secret",
        "bad",
        "A secret is stored in plain text",
        "Forget it…",
        "Not a secret",
        False,
        always_asks=True,
    ),
    "conflict": Look("Conflict", "bad", "Two memories disagree", reject="Keep both", chooses=True),
    "correction": Look("Correction", "warn", "A correction can be folded into the original"),
    "outdated": Look(
        "Outdated", "warn", "This may no longer be true", "Archive", "Still true", always_asks=True
    ),
    "superseded": Look(
        "Superseded", "warn", "A memory has been replaced", reject="Keep both", editable=False
    ),
    "replaced_config": Look(
        "Old set-up", "warn", "A set-up note has been replaced", reject="Keep both", editable=False
    ),
    "duplicate": Look(
        "Duplicate", "accent", "These memories say the same thing", reject="Keep apart", chooses=True
    ),
    "similar": Look(
        "Similar",
        "accent",
        "Two memories are very close",
        "Merge",
        "Keep both",
        chooses=True,
        always_asks=True,
    ),
    "agent_rewrite": Look("Agent edit", "accent", "An agent wants to change a memory", always_asks=True),
    "agent_archive": Look(
        "Retraction", "warn", "An agent wants to archive a memory", "Archive", "Keep", False, always_asks=True
    ),
    "agent_merge": Look(
        "Agent merge", "accent", "An agent wants to merge these", "Merge", "Keep apart", always_asks=True
    ),
    "agent_summary": Look(
        "Agent digest", "good", "An agent wrote a summary", reject="Discard", always_asks=True
    ),
    "summary": Look("Dream", "good", "A summary of a conversation", reject="Discard"),
    "promote": Look("Promote", "good", "An episode has become knowledge"),
    "session_rollup": Look("Roll-up", "muted", "Session summaries can become one"),
    "noise": Look("Noise", "muted", "Faded notes can become one"),
    "stale_progress": Look(
        "Old progress", "muted", "Progress notes have gone stale", "Archive", "Keep", False
    ),
    "stale_inferred": Look(
        "Old guesses", "muted", "Unused inferences have gone stale", "Archive", "Keep", False
    ),
}
