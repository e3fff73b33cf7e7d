"""A guarded file is refused under every name that leads to it."""

import pytest

from memgui.errors import BackupError, InvalidInputError
from memgui.util import files
from tests.support import posix_only, write

pytestmark = posix_only


@pytest.fixture
def aliases(store, memory, tmp_path):
    memory.remember("Tea is at four")
    (tmp_path / "second.jsonl").hardlink_to(store.path)
    (tmp_path / "log.jsonl").hardlink_to(f"{store.path}-wal")
    (tmp_path / "pointer.jsonl").symlink_to(tmp_path / "second.jsonl")
    return [tmp_path / name for name in ("second.jsonl", "log.jsonl", "pointer.jsonl")]


def test_the_store_is_neither_read_nor_replaced_under_another_name(memory, store, aliases):
    for alias in aliases:
        for attempt in (
            lambda path: memory.export(path, "jsonl", overwrite=True),
            memory.import_files,
            memory.sources().add,
            lambda path: memory.remember("With a file", attachments=[path]),
            lambda path: memory.verify(path, "sesame"),
        ):
            with pytest.raises((InvalidInputError, BackupError), match="store itself"):
                attempt(alias)
    assert (aliases[0].samefile(store.path), len(memory.list())) == (True, 1)


def test_side_files_that_are_not_there_yet_and_the_private_folder_are_guarded(memory, store, tmp_path):
    (tmp_path / "elsewhere").symlink_to(files.private_folder(store.private))
    for path, why in (
        (store.path.with_name("Memory.DB-Journal"), "store itself"),
        (store.private / "tombstones.json", "private folder"),
        (tmp_path / "elsewhere/backups.json", "private folder"),
        (store.private, "private folder"),
    ):
        with pytest.raises(InvalidInputError, match=why):
            memory.export(path, "jsonl", overwrite=True)
    assert memory.export(store.path.with_name("memory.db.jsonl"), "jsonl").record_count == 0


def test_on_a_disk_that_ignores_case_the_store_is_known_in_capitals(memory, store, tmp_path, monkeypatch):
    identity = files.identity
    as_listed = str(store.path.parent.parent)
    monkeypatch.setattr(
        files, "identity", lambda path: identity(as_listed + str(path).removeprefix(as_listed).lower())
    )
    with pytest.raises(InvalidInputError, match="store itself"):
        memory.export(tmp_path / "Data/Memory.db", "jsonl", overwrite=True)


def test_a_linked_file_is_known_under_its_other_names(memory, tmp_path):
    file = write(tmp_path / "shop/AGENTS.md", "- Tea is at four\n")
    file.with_name("CLAUDE.md").hardlink_to(file)
    (other := tmp_path / "rules.md").hardlink_to(file)
    memory.sources().add(file.parent)
    with pytest.raises(InvalidInputError, match="it is linked"):
        memory.import_files(other)
    assert [found.linked for found in memory.sources().discover(other)] == [True]
    assert (memory.sources().add(other).message, len(memory.list())) == ("That is linked already.", 1)
