from memgui.formats.entries import growing_shapes, shape, spelled
from memgui.formats.markdown import pieces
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
