"""Every file format writes what it says, and is known again by its content."""

import pytest
from click.testing import CliRunner

import memgui
from memgui.cli import root
from memgui.transfer.detect import recognise
from memgui.transfer.file_formats import FORMATS, IMPORTED
from tests.support import texts

SAID = "The kiln takes nine hours to cool"


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
def test_each_format_is_written_by_the_command_and_read_back(memory, path, tmp_path, form):
    memory.remember(SAID, topic="Pottery")
    file = tmp_path / f"out{form.suffix}"
    arguments = ["export", "--store", str(path), "--format", form.name, "--output", str(file)]
    assert CliRunner().invoke(root, arguments).exit_code == 0
    assert (form.read is not None) == (form.holds == "rows")
    if form.name in IMPORTED:
        # A review file has edits, so it belongs to its own store.
        with memgui.open(path if form.holds == "edits" else tmp_path / "other.db") as other:
            other.import_files(file)
            assert (recognise(file).file_format, texts(other.list())) == (form, [SAID])
    else:
        assert SAID in file.read_text(encoding="utf-8")
