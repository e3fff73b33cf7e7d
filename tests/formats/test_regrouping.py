import pytest

from memgui.formats.entries import growing_shapes, shape, spelled
from memgui.formats.markdown import Reader, pieces
from memgui.formats.markdown.document import Document
from memgui.formats.markdown.regrouping import Known


def test_growing_shapes_are_those_of_the_joined_texts():
    texts = ["", 'a "b"\\', " \n", "北京\u00a0é", "- c,\td"]
    wanted = [shape("\n".join(texts[: size + 1])) for size in range(len(texts))]
    assert list(growing_shapes(map(spelled, texts))) == wanted


def test_a_rewritten_file_is_read_a_few_times_over_and_known_runs_keep_their_bounds(monkeypatch):
    lines = [f"- Service number {number} listens on a port of its own." for number in range(500)]
    kept, read, text = "\n".join(lines[100:103]), [], Document.text
    monkeypatch.setattr(Document, "text", lambda *given: read.append(found := text(*given)) or found)
    found = pieces.split(Document("\n".join(lines)), "notes", known=Known({shape(kept)}, set()))
    assert (len(found), found[100].end - found[100].line) == (498, 2)
    assert sum(map(len, read)) < 5 * sum(map(len, lines))


def split(text, *known):
    found = pieces.split(Document(text), "notes", known=Known(set(map(shape, known)), set()))
    return [piece.text for piece in found]


@pytest.mark.parametrize(
    ("stored", "apart"),
    [
        ("Port 8081.\n@style.md", ["Port 8081."]),
        ("Lint first.\n\n<activity>\n# Lately\n- Login", ["Lint first.", "Login"]),
        ("Before:\n<!-- a:start -->\n- tag it", ["Before:\n- tag it"]),
        ("\n\n".join(quotes := [f"> Note {number}." for number in range(60)]), quotes),
        ("@style.md", []),
    ],
)
def test_a_memory_that_was_stored_with_wider_bounds_keeps_them_while_it_is_known(stored, apart):
    text = f"First.\n\n# Top\n\n{stored}\n\nLast.\n"
    assert split(text, stored) == split(text, "First.", stored, "Last.") == ["First.", stored, "Last."]
    assert split(text, "First.") == ["First.", *apart, "Last."]


def test_a_step_that_was_stored_without_its_children_keeps_its_bounds():
    step = "**Later:**\n2. Ask them"
    assert split(f"{step}\n   - by mail\n", step) == [step, "by mail"]


@pytest.mark.parametrize("steps", ["1. Stop\n  - gently\n2. Start", "**Later:**\n2. Ask them\n   - by mail"])
def test_a_known_step_grows_by_a_new_child(steps):
    assert split(grown := f"{steps}\n   - at once", steps) == [grown]


@pytest.mark.parametrize("fresh", ["@style.md", "</rules>", "<!-- a:end -->"])
def test_what_is_known_takes_in_no_fresh_structure_and_no_neighbour(fresh):
    assert split(f"One.\n{fresh}\n\nTwo.\n", "One.", "Gone.") == ["One.", "Two."]
    assert split(f"One.\n{fresh}\n\nTwo.\n", "One.\n\nTwo.") == ["One.\n\nTwo."]
    # The user's edit, which is not written yet, happens to be what follows in the file.
    assert split(f"One.\n{fresh}\n", "One.", f"One.\n{fresh}") == ["One."]
    assert split("One.\n\nTwo.\n\nNew.\n", "One.", "One.\n\nTwo.", "Two.") == ["One.", "Two.", "New."]


def test_a_topic_file_that_was_stored_with_its_second_front_matter_keeps_it_while_it_is_known(tmp_path):
    stored, path = "---\ntype: feedback\n---\nBe brief.", tmp_path / "rule.mdc"
    parsed = Document(f"---\nid: 1\n---\n\n{stored}\n")
    for known, text in ((stored, stored), ("Other.", "Be brief.")):
        (entry,) = Reader().entries(parsed, path, path.name, Known({shape(known)}, set()), dated=False)
        assert entry.values["text"] == text
