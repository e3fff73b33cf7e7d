"""A long list shows its start first."""

import pytest

from memgui.memories import browsing
from tests.support import write_jsonl


@pytest.mark.parametrize("select_all", [False, True])
def test_the_start_comes_first_and_the_selection_survives_the_rest(
    launch, memory, tmp_path, monkeypatch, select_all
):
    monkeypatch.setattr(browsing, "LONG_LIST", 5)
    monkeypatch.setattr(browsing, "_FIRST_MATCHES", 3)
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", list("hgfedcba")))
    app = launch()
    table, shown = app.window.memories.table, []

    def note():
        if (keys := list(table.keys)) not in shown:
            shown.append(keys)
            if select_all and len(keys) == 3:
                table.go_to_row(0)
                table.selectAll()

    table.selection_changed.connect(note)
    table.header.sectionClicked.emit(0)
    app.settle()
    start, whole = shown
    assert "".join(table.item(key).record.text for key in whole) == "abcdefgh"
    assert start == whole[:3]
    assert list(table.selected_keys()) == (whole if select_all else whole[:1])
