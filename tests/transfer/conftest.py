import pytest

import memgui


@pytest.fixture
def other(tmp_path):
    with memgui.open(tmp_path / "elsewhere" / "other.db", actor="user") as opened:
        yield opened
