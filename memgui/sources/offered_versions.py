"""The versions that a put-back offered for files which it then left, so that it can offer them again."""

from collections.abc import Collection, Mapping

from memgui.store.transaction import Transaction

_NAME = "offered_versions"


def by_path(tx: Transaction) -> dict[str, int]:
    """The id of the version that is on offer for each file."""
    return tx.local(_NAME, dict[str, int]) or {}


def keep(tx: Transaction, offers: Mapping[str, int]) -> None:
    """Remember these offers, beside those for other files."""
    tx.set_local(_NAME, {**by_path(tx), **offers} or None)


def drop(tx: Transaction, paths: Collection[str]) -> None:
    """Forget the offers for these files."""
    tx.set_local(_NAME, {path: version for path, version in by_path(tx).items() if path not in paths} or None)
