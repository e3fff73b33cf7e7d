"""The secret mark follows a text to its copies and successors, and to nothing else."""

import pytest

import memgui
from tests.store import version_1
from tests.support import sql, texts, write, write_jsonl

OTHERS = "# Rules\n\n- Tests need Redis running.\n- Deploys happen on Tuesdays.\n"
TARGET = "The acquisition target is Globex at forty million."
INDEX = "- [Layoffs](layoffs.md) — planned at Initrode\n- [Tea](tea.md) — at four\n"
LAYOFFS = "---\nname: Layoffs\n---\nLayoffs at Initrode are planned for March.\n"


def public(memory, word):
    return [one.text for one in memory.list(state="all") if one.secrecy != "secret" and word in one.text]


def hide(memory, word):
    return memory.edit(next(one.id for one in memory.list() if word in one.text), secrecy="secret")


def agent_writes(memory, file, *versions):
    for text in versions:
        file.unlink() if text is None else write(file, text)
        memory.sources().sync()


@pytest.fixture
def rules(memory, home):
    memory.sources().add(file := write(home / "shop/CLAUDE.md", f"{OTHERS}- {TARGET}\n"))
    hide(memory, "Globex")
    return file


@pytest.mark.parametrize("name", ["shop/AGENTS.md", "shop-renamed/CLAUDE.md"])
@pytest.mark.parametrize(
    "said",
    [
        f"* {TARGET}",
        "The acquisition target is Globex\nat forty million.",
        f"- {TARGET.replace('forty', 'fifty')}",
        f"- Plans for the year, none of which has been announced:\n  - {TARGET}\n  - A new office opens.",
    ],
)
def test_a_copy_in_another_file_is_secret(memory, home, rules, name, said):
    memory.sources().add(write(home / name, f"{OTHERS}\n{said}\n"))
    assert (public(memory, "Globex"), len(public(memory, "Redis"))) == ([], 2)


def test_a_copy_that_is_typed_or_imported_is_secret(memory, home, rules):
    memory.import_files(write_jsonl(home / "notes.jsonl", [TARGET]))
    assert memory.remember(TARGET).secrecy == memory.edit(memory.remember("x").id, text=TARGET).secrecy
    assert public(memory, "Globex") == []


def test_the_copies_that_are_there_already_become_secret_in_the_same_step(memory, home):
    memory.sources().add(
        *(write(home / "shop" / name, f"{OTHERS}- {TARGET}\n") for name in ("CLAUDE.md", "AGENTS.md"))
    )
    hide(memory, "Globex")
    assert (public(memory, "Globex"), len(public(memory, "Redis"))) == ([], 2)
    memory.undo()
    assert (memory.remember(TARGET).secrecy, len(public(memory, "Globex"))) == ("public", 3)
    hide(memory, "Globex")
    assert public(memory, "Globex") == []


def test_a_person_can_take_the_mark_off_a_copy(memory, rules):
    copy = memory.edit(memory.remember(f"{TARGET}\nIt is announced.").id, secrecy="public")
    assert memory.edit(copy.id, text=f"{TARGET}\nIt was announced.").secrecy == "public"
    memory.edit(memory.remember("x").id, text=TARGET, secrecy="secret")
    assert memory.show(copy.id).secrecy == "public"


@pytest.mark.parametrize(
    "versions",
    [
        [OTHERS, f"{OTHERS}- The target is now Globex, at fifty million.\n"],
        [f"{OTHERS}- We offer Globex sixty million, and sign in May.\n"],
        [f"{OTHERS}  - {TARGET}\n"],
    ],
    ids=["a branch without it, then reworded", "rewritten in place", "put under another"],
)
def test_a_successor_is_secret(memory, rules, versions):
    agent_writes(memory, rules, *versions)
    assert (public(memory, "Globex"), public(memory, "Redis")) == ([], ["Tests need Redis running."])


def test_an_unrelated_line_in_its_place_is_not(memory, rules):
    agent_writes(memory, rules, f"{OTHERS}- Lunch is at one.\n")
    assert public(memory, "Lunch") == ["Lunch is at one."]


def test_a_short_line_of_a_secret_memory_hides_nothing_in_another_project(memory):
    memory.remember("To sign the Globex deal, run:\n\n```\nnpm test\n```", namespace="shop", secrecy="secret")
    for text in ("npm test", "Run:\n\n```\nnpm test\n```"):
        assert memory.remember(text, namespace="blog").secrecy == "public"


@pytest.mark.parametrize("index", [INDEX, INDEX.replace("planned at", "now at")])
def test_a_topic_file_that_goes_missing_keeps_its_id_and_its_index_line_stays_secret(memory, home, index):
    topic = write(home / "notes/layoffs.md", LAYOFFS)
    write(home / "notes/tea.md", "Tea is at four.\n")
    memory.sources().add(write(home / "notes/MEMORY.md", INDEX))
    record = hide(memory, "Initrode")
    write(home / "notes/MEMORY.md", index)
    agent_writes(memory, topic, None, "---\nname: Layoffs\n---\nInitrode lets forty people go.\n")
    assert (public(memory, "Initrode"), memory.show(record.id).text) == ([], "Initrode lets forty people go.")
    assert memory.show(record.id).state == "active"


@pytest.mark.parametrize("said", [TARGET, TARGET.replace("forty", "fifty")])
def test_the_mark_outlasts_the_restore_of_a_backup_that_lacks_the_memory(memory, store, home, said):
    memory.sources().add(file := write(home / "shop/CLAUDE.md", OTHERS))
    backup = memory.backup(passphrase="sesame")
    agent_writes(memory, file, f"{OTHERS}- {TARGET}\n")
    hide(memory, "Globex")
    memory.restore(backup, "sesame", confirm=True)
    write(file, f"{OTHERS}- {said}\n")
    memory.sources().resume(file)
    assert (texts(memory.search("Globex")), public(memory, "Globex")) == ([said], [])


def test_a_restore_marks_the_same_text_under_another_id(memory):
    empty = memory.backup(passphrase="sesame")
    memory.remember(TARGET)
    backup = memory.backup()
    memory.restore(empty, "sesame", confirm=True)
    memory.remember(TARGET, secrecy="secret")
    memory.restore(backup, "sesame", confirm=True)
    assert [one.secrecy for one in memory.list()] == ["secret"]
    memory.forget(memory.list()[0].id, confirm=True)
    assert sql(memory._store.path, "SELECT * FROM secret_marks") == []


def test_what_0_1_0_marked_is_followed_too(path):
    with memgui.open(version_1.unpack(path), actor="user") as memory:
        assert memory.remember("Merger talks with the bakery are under way.").secrecy == "secret"


@pytest.mark.parametrize(
    "form",
    [
        "Note from Ann: {}",
        "> {}",
        "**{}**",
        "- [ ] {}",
        "He said “{}” and left.",
        "{} Tell no one yet.",
        "Remember that {}",
    ],
)
def test_a_text_that_quotes_a_secret_sentence_is_secret(memory, form):
    before = memory.remember(form.format(TARGET))
    memory.edit(memory.remember(TARGET).id, secrecy="secret")
    assert (memory.show(before.id).secrecy, memory.remember(form.format(TARGET)).secrecy) == ("secret",) * 2


def test_a_tables_rule_and_a_short_look_alike_spread_no_mark(memory, home):
    table = "\n| {} | Role | Note |\n| --- | --- | --- |\n| {} | x | y |\n"
    memory.sources().add(write(home / "hr/CLAUDE.md", OTHERS + table.format("Who", "Ann")))
    hide(memory, "Ann"), hide(memory, "Redis")
    other = OTHERS.replace("Redis", "Postgres") + table.format("Service", "api")
    memory.sources().add(write(home / "shop/CLAUDE.md", other))
    assert [record.secrecy for record in memory.list(namespace="shop")] == ["public"] * 3


def test_the_upgrade_marks_the_copies_that_0_1_0_left_public(path):
    version_1.unpack(path)
    secret = next(record["text"] for record in version_1.EXPECTED["records"] if record["secrecy"] == "secret")
    sql(path, f"UPDATE texts SET text = '{secret}' WHERE text = 'The logo is attached'")
    with memgui.open(path) as memory:
        assert [record.secrecy for record in memory.list() if record.text == secret] == ["secret"] * 2
