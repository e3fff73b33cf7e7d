import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgui.formats.text import open_text

WESTERN = [
    "the",
    "port",
    "`a/b`",
    "5432",
    "São",
    "café",
    "—",
    "“x”",
    "€",
    "ß",
    "##",
    "\n",
    "’",
    "µ",
    "§",
    "±",
    "{}",
    "|",
]
OTHERS = ["北京", "デプロイ", "Привет", "✅", "🔄", "→", "├──", "שלום"]


@pytest.mark.parametrize(
    ("encoding", "words"), [("utf-8", WESTERN + OTHERS), ("utf-16", WESTERN + OTHERS), ("cp1252", WESTERN)]
)
@settings(max_examples=300)
@given(data=st.data())
def test_notes_full_of_symbols_are_neither_garbled_nor_refused(tmp_path, encoding, words, data):
    text = " ".join(data.draw(st.lists(st.sampled_from(words), max_size=30)))
    (file := tmp_path / "notes").write_bytes(text.encode(encoding))
    with open_text(file) as stream:
        assert stream.read() == text
