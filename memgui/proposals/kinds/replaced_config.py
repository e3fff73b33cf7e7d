"""As `superseded`, for a note on how something is set up."""

from msgspec.structs import replace

from memgui.proposals.kinds import superseded

KIND = replace(
    superseded.KIND,
    name="replaced_config",
    labels=replace(superseded.KIND.labels, title="Old set-up", heading="A set-up note has been replaced"),
)
