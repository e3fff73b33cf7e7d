"""A long list shows its start first."""

import threading

import pytest

from memgui import browsing
from memgui.gui import record_rows
from tests.support import write_jsonl


@pytest.mark.parametrize("select_all", [False, True])
def test_the_start_comes_first_and_the_selection_survives_the_rest(
    launch, memory, tmp_path, monkeypatch, select_all
):
    monkeypatch.setattr(browsing, "LONG_LIST", 5)
    monkeypatch.setattr(browsing, "_FIRST_MATCHES", 3)
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", list("hgfedcba")))
    app = launch()
    table, shown, started = app.window.memories.table, [], threading.Event()

    def note():
        if (keys := list(table.keys)) not in shown:
            shown.append(keys)
            started.set()
            if select_all and len(keys) == 3:
                table.go_to_row(0)
                table.selectAll()

    def once_the_start_is_shown(store, query, whole=record_rows.query_rows):
        assert started.wait(30)
        return whole(store, query)

    monkeypatch.setattr(record_rows, "query_rows", once_the_start_is_shown)
    table.selection_changed.connect(note)
    table.header.sectionClicked.emit(0)
    app.settle()
    start, whole = shown
    assert "".join(table.item(key).record.text for key in whole) == "abcdefgh"
    assert start == whole[:3]
    assert list(table.selected_keys()) == (whole if select_all else whole[:1])
