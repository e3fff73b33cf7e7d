"""Markup, formulas, local links, terminal escapes and long words, in every field, export and linked file."""

import csv
import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

import memgui
from memgui.domain.diff import changed_fields
from tests.support import fresh_store, texts, write

HOSTILE = [
    "<script>alert(1)</script> \\<img src=x> </style></article> <!-- -->",
    "![a](x.png) [a](file:///etc/passwd) [a](/etc/passwd) [a](smb://host) [a](f&#105;le:x) <file:///etc/passwd>",
    "[a]: file:///etc/passwd\n\n[a]",
    "[a]",
    "/etc/passwd",
    '=cmd|"/c calc"!A1',
    "@SUM(A1)\r\n+1,-1",
    "\x1b]0;title\x07\x1b[2J \x9b31m \x00 \x7f ␛001b",
    "w" * 3900,
    "---\n```\n# Heading",
    "   indented\n```\n# Heading",
    "\n\nlate\n\n# Heading\n<!-- open",
]
LABELS = ("title", "topic", "namespace", "field", "kind", "session_id")
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
LAYOUT = {"html", "head", "meta", "title", "style", "body", "h1", "h2", "h3", "h4", "article", "p"}
PROSE = {"ul", "li", "br", "hr", "pre", "code", "strong"}


@pytest.fixture(scope="module")
def filled():
    with fresh_store() as (store, memory):
        for number, one in enumerate(HOSTILE):
            with memgui.open(store.path, actor=one) as agent:
                labels = dict.fromkeys(LABELS, one) | {"tags": [one, "all"], "metadata": {one: one}}
                agent.remember(HOSTILE[(number + 1) % len(HOSTILE)], **labels)
            for _ in range(2):
                memory.remember(one, tags=["all"])
        assert len(memory.consolidate()) >= len(HOSTILE) // 2
        yield memory


def exported(memory, folder, form, **filters):
    said = (folder / memory.export(folder / form, form, overwrite=True, **filters).path).read_text(
        "utf-8-sig"
    )
    assert CONTROL.findall(said) == []
    return said


def tags_in(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(tag)
    parser.feed(page)
    return found


def test_the_report_has_only_its_own_markup(filled, tmp_path):
    page = exported(filled, tmp_path, "html")
    assert set(tags_in(page)) <= LAYOUT | PROSE
    assert tags_in(page).count("article") == 3 * len(HOSTILE) + len(filled.proposals())
    assert "body { overflow-wrap: anywhere; }" in page and "&lt;script&gt;" in page


@pytest.mark.parametrize("form", ["markdown", "review"])
def test_markdown_has_one_bullet_for_each_memory_and_no_link(filled, tmp_path, form):
    viewer = MarkdownIt()
    viewer.validateLink = lambda url: True
    said = exported(filled, tmp_path, form).partition("# Pending proposals")
    top = SyntaxTreeNode(viewer.parse(said[0])).children
    assert sum(len(one.children) for one in top if one.type == "bullet_list") == 3 * len(HOSTILE)
    assert [one.tag for one in top].count("h2") == len(HOSTILE) + (form == "review")
    assert set(tags_in(viewer.render("".join(said)))) <= {"h1", "h2", "p"} | PROSE
    if form == "review":
        assert filled.import_files(tmp_path / form, dry_run=True).unchanged == 3 * len(HOSTILE)
    for one in HOSTILE:  # a filter is named in a comment
        assert (
            set(tags_in(viewer.render(exported(filled, tmp_path, form, tag=one))))
            <= {"h1", "h2", "p"} | PROSE
        )


def test_a_link_to_the_web_stays_one(memory, tmp_path):
    memory.remember("[Guide](https://example.com/guide)")
    assert "a" in tags_in(exported(memory, tmp_path, "html"))
    assert "a" in tags_in(MarkdownIt().render(exported(memory, tmp_path, "markdown")))


@pytest.mark.parametrize("form", ["csv", "jsonl", "audit"])
def test_data_has_one_row_for_each_memory_and_comes_back_unchanged(filled, other, tmp_path, form):
    said = exported(filled, tmp_path, form)
    if form == "csv":
        header, *rows = csv.reader(said.splitlines(keepends=True))
        assert {len(row) for row in rows} == {len(header)}
        assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))] == []
    else:
        rows = [one for one in map(json.loads, said.splitlines()) if "text" in one or "after" in one]
    assert len(rows) == other.import_files(tmp_path / form).imported == 3 * len(HOSTILE)
    for record in other.list():
        changed = changed_fields(filled.show(record.id), record).values()
        assert all(form == "csv" and "\\r" in repr(old) for old, _ in changed)


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("CLAUDE.md", "# Rules\n\n- First one stays.\n- Change me.\n- Last one stays.\n"),
        (".hermes/memories/MEMORY.md", "First one stays.\n§\nChange me.\n§\nLast one stays."),
        ("memory.jsonl", '{"type":"entity","name":"a","entityType":"b","observations":["First one stays.","Change me.","Last one stays."]}'),
        ("memory/topic.md", "---\nname: Topic\ntype: project\n---\nChange me.\n"),
    ],
)  # fmt: skip
def test_writing_back_gives_the_text_as_it_is_or_nothing(memory, home, name, before):
    file = write(home / name, before)
    index = write(home / "memory/MEMORY.md", "- First one stays.\n- [Topic](topic.md)\n- Last one stays.\n")
    memory.sources().add(index if name == "memory/topic.md" else file)
    (record,), refused = memory.search("change"), []
    for one in [*HOSTILE, "a\n§\nb"]:
        memory.edit(record.id, text=one, title=one)
        was = file.read_bytes()
        if any(draft.stuck for draft in memory.sources().write_back()):
            refused.append(one)
            assert file.read_bytes() == was
        assert CONTROL.findall(file.read_text("utf-8") + index.read_text("utf-8")) == []
        assert sorted(texts(memory.list())) == sorted(["First one stays.", one, "Last one stays."])
        assert len(index.read_text("utf-8").splitlines()) == 3
    assert HOSTILE[7] in refused and not {*HOSTILE[:2], *HOSTILE[3:7], HOSTILE[8]} & set(refused)
