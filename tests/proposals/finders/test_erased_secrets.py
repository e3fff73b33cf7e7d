"""An erased secret does not come back in new words."""

import pytest

from memgui.sources import linking
from memgui.sources.sync import syncing
from tests.support import files_holding, texts, write, write_jsonl

SECRET = "Xk29!fjq0Zebra77"
STATED = f"The staging password is `{SECRET}`"


def erase(memory):
    memory.approve(*(one.id for one in memory.consolidate() if one.kind == "secret"))


@pytest.mark.parametrize(
    "added", ["- Log in with {} when asked.", "- Try (user={}).", "## About {}\n\n- Log in when asked."]
)
def test_not_by_sync(memory, store, tmp_path, added):
    file = write(tmp_path / "shop" / "CLAUDE.md", f"# Notes\n\n- {STATED}\n")
    linking.add(store, [file])
    erase(memory)
    write(file, f"# Notes\n\n- {STATED}\n{added.format(SECRET)}\n")
    syncing.sync(store)
    assert len(memory.list()) == 2
    assert all("[forgotten]" in f"{one.text}{one.topic}" for one in memory.list())
    assert (memory.search("fjq0Zebra77"), files_holding(store.path.parent, "Zebra77")) == ([], [])


def test_not_by_import(memory, store, tmp_path):
    memory.remember(STATED)
    erase(memory)
    lines = [
        STATED,
        f"Log in with {SECRET}.",
        {"text": "Labelled", "title": SECRET, "tags": [SECRET], "metadata": {"login": [SECRET]}},
        {"type": "journal", "text": f"use {SECRET}"},
        "Xk29!fjq0Zebra78 is another",
    ]
    file = write_jsonl(tmp_path / "a.jsonl", lines)
    assert len(memory.import_files(file).skipped) == 1
    assert memory.import_files(file).imported == 0
    assert {"Log in with [forgotten].", "Labelled", lines[-1]} < set(texts(memory.list()))
    assert (texts(memory.journal()), files_holding(store.path.parent, "Zebra77")) == (["use [forgotten]"], [])


def test_not_by_a_restore_of_words_that_the_store_never_had(memory, path, tmp_path):
    empty = memory.backup(passphrase="sesame")
    memory.remember(f"Log in with {SECRET}.", title=f"Use {SECRET}")
    backup = memory.backup()
    memory.restore(empty, "sesame", confirm=True)
    memory.remember(STATED)
    erase(memory)
    memory.restore(backup, "sesame", confirm=True)
    assert texts(memory.list()) == ["Log in with [forgotten]."]
    assert not files_holding(path.parent, "Zebra77")
