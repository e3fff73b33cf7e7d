"""The kinds as the settings dialog lists them. They are loaded at their first use, not at the launch."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memgui.model import PROPOSAL_KINDS


class Look(NamedTuple):
    name: str
    heading: str
    always_asks: bool


class _Looks(Mapping[str, Look]):
    def __getitem__(self, name: str) -> Look:
        from memgui.proposals.declaration import kind_named

        kind = kind_named(name)
        return Look(kind.labels.title, kind.labels.heading, kind.always_asks)

    def __iter__(self) -> Iterator[str]:
        return iter(PROPOSAL_KINDS)

    def __len__(self) -> int:
        return len(PROPOSAL_KINDS)


KINDS = _Looks()
