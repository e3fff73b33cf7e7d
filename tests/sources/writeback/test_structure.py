"""Imports, tags and markers outlast whatever is done to the memories around them."""

import re
from datetime import date

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support import THOROUGH, fresh_store, texts, write


def having(memory, part):
    (found,) = (record for record in memory.list(state="all") if part in record.text)
    return found


def written(memory, file):
    assert [stuck for draft in memory.sources().write_back() for stuck in draft.stuck] == []
    return file.read_bytes().decode()


@pytest.fixture
def linked(memory, tmp_path):
    def link(text, name="CLAUDE.md"):
        memory.sources().add(file := write(tmp_path / "shop" / name, text))
        return file

    return link


TEXT = [
    "Paragraph p# stands alone.", "Paragraph p# has\ntwo lines", "- Bullet b# is a rule.", "* Star s# is a rule.",
    "- Parent b# is here.\n  - its child\n  - another", "- tiny t#\n- small t#", "1. First f#\n2. Second f#",
    "1. Step f#\n  - its child\n2. Next f#", "**Later l#:**\n2. Step l#\n   - its child\n   - another", "3. Third f#",
    "Lead-in l#:", "**Label l#**", "**Why:** reason r#.", "> Quote q# is here.", "| a | t# |\n|---|---|\n| 1 | 2 |",
    "```\n<fenced>\ncode c#\n```", "    indented c#", "  Indented i# a little.", "<p>Markup m#</p>", "---",
    "## Heading h#", "### A long heading about h#", "## Never do\n- touch n#", "## Why q#?", "Setext h#\n------",
    "- Bullet b# <!-- off:\n\n- old o#\n\n-->", "-----BEGIN K#-----\nk#\n\nl#\n-----END K#-----", "## Rules r#\n1. Use a#\n2. Use b#",
    "See @docs/inline#.md for p#.", "- Read @./inline#.md first b#.", "See [guide#] p#.\n\n[guide#]: https://example.com",
    "<!-- observed: 2025-03-01 | status: active -->\n- Prefer directive d#.",
    "<!-- observed: 2025-02-01 | status: active -->\n\n- Prefer directive d#.",
]  # fmt: skip
STRUCTURE = [
    "@docs/s#.md", "- @docs/s#.md", "  - @docs/s#.md", "<s#>", "</s#>", '<s# if="a > b">', "<s#/>", "<!-- s# -->",
    "<!-- s#:start -->", "<!-- s#:end -->", "<!--\ns# over lines\n-->",
]  # fmt: skip


def structure_of(text):
    """Each import, tag and marker, in order. Those inside a sentence may move to a line of their own."""
    return re.findall(r"@docs/s\d+\.md|</?s\d+[^\r\n]*>|<!--\s+s\d+[^>]*>|@(?:docs|\.)/inline\d+\.md", text)


@settings(max_examples=400 if THOROUGH else 15, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(TEXT) | st.sampled_from(TEXT + STRUCTURE * 4), st.sampled_from(["\n", "\n\n"])
        ),
        min_size=4,
        max_size=9,
    ),
    st.sampled_from(["", "---\nid: 1\n---\n", "---\nid: 1\n---\n\n---\ntitle: two\n---\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["CLAUDE.md", "notes.md", "2025-01-05.md"]),
    st.booleans(),
)
def test_archiving_any_memory_leaves_the_rest_and_undo_gives_the_same_bytes(blocks, front, end, name, ended):
    numbered = (
        re.sub(r"(?<=[a-z])#", str(number), block) + gap for number, (block, gap) in enumerate(blocks)
    )
    text = front + "".join(numbered)
    text = (text if ended else text.rstrip()).replace("\n", end)
    with fresh_store() as (store, memory):
        (file := store.path.with_name(name)).write_bytes(text.encode())
        memory.sources().add(file)

        def standing():
            return {record.id: (record.text, record.topic, record.revision) for record in memory.list()}

        for record_id in standing():
            others = standing()
            del others[record_id]
            memory.archive(record_id)
            after = written(memory, file)
            assert after != text
            assert standing() == others, (text, after)
            assert structure_of(after) == structure_of(text), (text, after)
            assert after.startswith(front.replace("\n", end).rstrip())
            marked = [re.findall(r"observed: (\S+).*\s+(.*\S)", version) for version in (text, after)]
            assert set(marked[1]) <= set(marked[0]) and after.count("observed") == len(marked[1])
            memory.undo()
            assert written(memory, file) == text


TAGGED = (
    "# Rules\n\nLint before a commit.\n@docs/style.md\n<activity>\n# Lately\n| a | b |\n|---|---|\n| 1 | Login |\n"
    "</activity>\nNever push to main.\n"
)


@pytest.mark.parametrize("action", ["archive", "forget", "edit"])
def test_structure_is_in_no_memory_and_stays(memory, linked, action):
    file = linked(TAGGED)
    assert {record.text[:5]: record.topic for record in memory.list()} == {
        "Lint ": "Rules",
        "| a |": "Lately",
        "Never": "Rules",
    }
    for record in memory.list():
        if action == "edit":
            memory.edit(record.id, text="New.")
        else:
            memory.forget(record.id, confirm=True) if action == "forget" else memory.archive(record.id)
    new = "New.\n" if action == "edit" else ""
    assert (
        written(memory, file)
        == f"# Rules\n\n{new}@docs/style.md\n<activity>\n# Lately\n{new}</activity>\n{new}"
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- One is here.\n- See @docs/a.md, and @b.md.\n", "- One is here.\n- @docs/a.md\n- @b.md\n"),
        ("See @Makefile for the targets.\n", "@Makefile\n"),
        ("See @alice, me@example.com, @types/node and `@docs/a.md`.\n", ""),
        ("<rules>See the list.\n\nTwo.</rules>\n", "<rules>\n\nTwo.</rules>\n"),
        ("<!-- a:start -->\nSee Vec<T>. <!-- a:end -->\n", "<!-- a:start -->\n<!-- a:end -->\n"),
        ("- See these:\n    - @docs/a.md\n    - the wiki\n", "- @docs/a.md\n"),
        ("See these:\n<rules>\n- a\n- b\n</rules>\n", "<rules>\n</rules>\n"),
        ("One.\n- See this rule.\n---\n", "One.\n\n---\n"),
        ("- One is here.\n\n> See this.\n\n    code\n", "- One is here.\n\n<!-- -->\n    code\n"),
        ("## Never\n- See this\n### But\nTwo.\n", "## Never\n### But\nTwo.\n"),
    ],
)
def test_what_an_archived_memory_leaves_behind(memory, linked, before, after):
    write((file := linked(before)).with_name("Makefile"), "all:\n")
    memory.archive(having(memory, "See").id)
    assert written(memory, file) == after
    memory.undo()
    assert written(memory, file) == before


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        ("See @a.md first.\n", "Read on.", "Read on.\n@a.md\n"),
        ("See @a.md first.\n", "See `@a.md`.", "See `@a.md`.\n@a.md\n"),
        ("See @a.md first.\n", "See @b.md first.", "See @b.md first.\n"),
        ("See this.\n", "See @a.md.", "See @a.md.\n"),
        ("See:\n\n<r>\n\n- a\n- b\n</r>\n", "See:\n\n- z\n- a\n- c", "See:\n\n<r>\n\n- z\n- a\n- c\n</r>\n"),
        ("See:\n<r>\n- a\n</r>\n", "Gone.", "Gone.\n<r>\n</r>\n"),
        ("- See\n  @a.md\n  - b\n", "See it\n- c", "- See it\n  @a.md\n  - c\n"),
    ],
)
def test_an_edit_keeps_structure_working(memory, linked, before, text, after):
    file = linked(before, "notes.md")
    memory.edit(having(memory, "See").id, text=text)
    assert (written(memory, file), texts(memory.list())) == (after, [text])
    memory.undo()
    assert written(memory, file) == before


MONDAYS = "<!-- observed: 2025-05-10 | status: superseded -->\n\n- Prefer meetings on Mondays.\n\n"
FRIDAYS = "<!-- observed: 2025-07-27 | status: active -->\n\n- Prefer meetings on Fridays.\n\n"
TEA = "<!-- observed: 2025-07-27 | status: active -->\n\n- Always offer tea.\n"


def test_a_status_marker_belongs_to_its_directive(memory, linked):
    file = linked(MONDAYS + FRIDAYS + TEA, "USER.md")
    mondays, fridays = having(memory, "Mondays"), having(memory, "Fridays")
    assert [(record.state, record.created_at.date()) for record in (mondays, fridays)] == [
        ("archived", date(2025, 5, 10)),
        ("active", date(2025, 7, 27)),
    ]
    assert (memory.consolidate(), memory.sources().write_back()) == ([], [])
    memory.archive(fridays.id)
    assert written(memory, file) == MONDAYS + TEA
    write(file, "Added since.\n\n" + MONDAYS + TEA)
    memory.undo()
    assert written(memory, file) == "Added since.\n\n" + MONDAYS + FRIDAYS + TEA
    memory.forget(mondays.id, confirm=True)
    assert written(memory, file) == "Added since.\n\n" + FRIDAYS + TEA


@pytest.mark.parametrize("how", ["link", "import"])
def test_a_directive_follows_its_markers_status(memory, tmp_path, how):
    file = write(tmp_path / "USER.md", TEA + FRIDAYS)
    read_again = memory.sources().sync if how == "link" else lambda: memory.import_files(file)
    memory.sources().add(file) if how == "link" else memory.import_files(file)
    fridays = having(memory, "Fridays").id
    for status, state in (("superseded", "archived"), ("active", "active")):
        write(file, text := TEA + FRIDAYS.replace("active", status))
        read_again()
        assert (having(memory, "Fridays").id, memory.show(fridays).state) == (fridays, state)
        assert written(memory, file) == text


def test_a_saved_memory_does_not_take_a_marker_that_was_left_over(memory, linked):
    file = linked(TEA + (marker := "<!-- observed: 2025-01-01 | status: superseded -->\n"), "USER.md")
    memory.sources().save_to(memory.remember("Be brief.").id, file)
    assert written(memory, file) == TEA + "- Be brief.\n" + marker


def test_a_second_front_matter_is_metadata_and_outlasts_an_edit(memory, linked):
    front = "---\npermalink: a/b\n---\n\n---\nname: tone\ndescription: Be short\ntype: feedback\n---\n"
    file = linked(front + "Three sentences.\n", "memory/tone.md")
    (record,) = memory.list()
    assert (record.text, record.title, record.kind) == ("Three sentences.", "Be short", "preference")
    assert record.metadata["permalink"] == "a/b"
    memory.edit(record.id, text="Two sentences.")
    assert written(memory, file) == front + "Two sentences.\n"


def test_of_several_memories_with_one_text_the_chosen_one_goes(memory, linked):
    file = linked(before := "# A\n- Run the tests.\n- One.\n# B\n- Run the tests.\n- Two.\n")
    for topic in "AB":
        (record,) = (record for record in memory.list(topic=topic) if "tests" in record.text)
        memory.archive(record.id)
        assert written(memory, file) == before.replace(f"{topic}\n- Run the tests.\n", f"{topic}\n")
        memory.undo()
        assert written(memory, file) == before


@pytest.mark.parametrize("heading", ["## What the landlord said", "What the landlord said\n---"])
@pytest.mark.parametrize("others", [[], ["Never push straight to main"]])
def test_the_heading_of_a_forgotten_memory_does_not_become_one(memory, linked, heading, others):
    file = linked(f"{heading}\n\n- The rent goes up.\n" + "".join(f"\n## {text}\n" for text in others))
    memory.forget(having(memory, "rent").id, confirm=True)
    write(file, written(memory, file) + "\n## Always lint before a commit\n")
    memory.sources().sync()
    assert sorted(texts(memory.list(state="all"))) == ["Always lint before a commit", *others]
