"""The user and an agent both change a linked source."""

import pytest

from memgui.model import Update
from memgui.store.records.steps import Intent, change
from memgui.util.credentials import FORGOTTEN
from tests.support import files_holding, write

RULES = "# Rules\n\n- Use pnpm for installs\n- Staging runs on port 8081\n- Never push to main on Fridays\n"
ILL = "- Alice has quokkaitis since May\n"
TOPIC = "---\nname: db\ndescription: Our database\n---\nThe database is named zebrafish.\n"
INDEX = "- [DB](db.md) — its name\n  - Never restart on Mondays\n- Tea is at four o'clock\n"


def having(memory, part):
    (found,) = (one for one in memory.list(state="all") if part in one.text)
    return found


def agent_writes(memory, file, text):
    write(file, text)
    memory.sources().sync()


def stuck(memory, **options):
    return [one for draft in memory.sources().write_back(**options) for one in draft.stuck]


@pytest.fixture
def rules(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "shop/CLAUDE.md", RULES + ILL))
    return file


@pytest.fixture
def folder(memory, tmp_path):
    write(tmp_path / "shop/memory/db.md", TOPIC)
    memory.sources().add(write(tmp_path / "shop/memory/MEMORY.md", INDEX))
    return tmp_path / "shop/memory"


@pytest.mark.parametrize("ending", ["overwrite", "discard", "left open", "hold"])
def test_forgetting_reaches_all_that_the_file_said_meanwhile(memory, store, rules, ending):
    ill = having(memory, "quokka").id
    memory.hold(ill) if ending == "hold" else memory.edit(ill, text="Alice has quokkaitis since April")
    for month in ("June", "July"):
        agent_writes(memory, rules, RULES + ILL.replace("May", month))
    if ending == "overwrite":
        assert not stuck(memory, overwrite=True)
    elif ending == "discard":
        memory.sources().discard()
    elif ending == "hold":
        with change(store, Intent("Release")) as step:
            step.apply([Update(ill, {"legal_hold": False})], may_release=True)
        memory.sources().sync()
    memory.forget(ill, confirm=True)
    assert files_holding(store.path.parent, "quokka") == []
    assert not stuck(memory, overwrite=True)
    assert (rules.read_text(), files_holding(store.path.parent, "quokka")) == (RULES, [])


def test_forgetting_a_topic_reaches_its_index_line_and_not_the_memory_under_it(memory, store, folder):
    memory.forget(having(memory, "zebrafish").id, confirm=True)
    assert files_holding(store.path.parent, "its name") == []
    assert having(memory, "Mondays").state == "active"
    agent_writes(memory, folder / "MEMORY.md", INDEX + "- Lunch is at one o'clock\n")
    assert files_holding(store.path.parent, "its name") == []


def test_a_forgotten_bullet_that_grew_is_a_conflict(memory, store, rules):
    memory.forget(having(memory, "quokka").id, confirm=True)
    for more in ("", "- Lunch is at one o'clock\n"):
        agent_writes(memory, rules, RULES + ILL + "  - and a wombat\n" + more)
        assert (len(stuck(memory)), "wombat" in rules.read_text()) == (1, True)
    assert not stuck(memory, overwrite=True)
    assert (rules.read_text(), files_holding(store.path.parent, "quokka", "wombat")) == (RULES + more, [])


def test_a_forgotten_topic_that_grew_is_a_conflict(memory, store, folder):
    memory.forget(having(memory, "zebrafish").id, confirm=True)
    agent_writes(memory, folder / "db.md", TOPIC + "It is large.\n")
    assert (len(stuck(memory)), stuck(memory, overwrite=True)) == (1, [])
    assert ((folder / "db.md").exists(), files_holding(store.path.parent, "zebrafish")) == (False, [])


def test_a_forgotten_bullet_under_another_is_a_conflict_until_it_is_gone(memory, rules):
    memory.forget(having(memory, "quokka").id, confirm=True)
    agent_writes(memory, rules, RULES + "  " + ILL)
    assert (len(stuck(memory)), len(stuck(memory, overwrite=True))) == (1, 1)
    agent_writes(memory, rules, RULES)
    assert (stuck(memory), len(memory.list())) == ([], 3)


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [("1111", "- Staging runs on port 2222\n"), (None, "- Staging runs on port 2222\n"), ("1111", "")],
)
def test_undo_after_overwriting_gives_the_agents_bytes(memory, rules, mine, theirs):
    port = having(memory, "8081").id
    memory.edit(port, text=f"Staging runs on port {mine}") if mine else memory.archive(port)
    agent_writes(memory, rules, agents := RULES.replace("- Staging runs on port 8081\n", theirs) + ILL)
    assert not stuck(memory, overwrite=True)
    overwritten = rules.read_text()
    memory.undo()
    assert (stuck(memory), rules.read_text()) == ([], agents)
    memory.redo()
    assert (stuck(memory), rules.read_text()) == ([], overwritten)


def test_overwriting_does_not_store_a_forgotten_secret(memory, store, rules):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write(rules, RULES + f"- The deploy token is {token} for now\n")
    memory.approve(next(one.id for one in memory.consolidate() if one.kind == "secret"))
    agent_writes(memory, rules, RULES + f"- The deploy token is {token} for good\n")
    assert not stuck(memory, overwrite=True)
    assert (token in rules.read_text(), files_holding(store.path.parent, token)) == (False, [])


def test_bullets_keep_their_ids_between_a_projects_files(memory, tmp_path):
    one, other = "- Use pnpm for installs\n", "- Tests need the timezone UTC\n"
    claude = write(tmp_path / "shop/CLAUDE.md", RULES)
    agents = write(tmp_path / "shop/AGENTS.md", ILL + other)
    memory.sources().add(tmp_path / "shop")
    before = {each.text: each.id for each in memory.list()}
    write(claude, RULES.replace(one, other))
    agent_writes(memory, agents, ILL + one)
    assert {each.text: each.id for each in memory.list()} == before
    assert (having(memory, "pnpm").source.path, having(memory, "UTC").source.path) == (
        str(agents),
        str(claude),
    )
    assert memory.sources().write_back() == []


def test_a_copy_in_another_file_is_a_memory_of_its_own(memory, tmp_path):
    files = [write(tmp_path / "shop" / name, RULES) for name in ("CLAUDE.md", "AGENTS.md")]
    write(files[0], RULES + ILL)
    memory.sources().add(tmp_path / "shop")
    original = having(memory, "quokka")
    write(files[0], ILL + RULES)
    agent_writes(memory, files[1], RULES + ILL)
    paths = {one.id: one.source.path for one in memory.list()}
    assert (len(paths), paths[original.id]) == (8, str(files[0]))


def test_a_topic_file_keeps_its_id_when_renamed_and_edited(memory, store, folder):
    before = having(memory, "zebrafish").id
    (folder / "db.md").unlink()
    write(folder / "MEMORY.md", INDEX.replace("db.md", "database.md"))
    agent_writes(memory, folder / "database.md", TOPIC.replace("The", "The main"))
    assert having(memory, "zebrafish").id == having(memory, "main").id == before
    memory.forget(before, confirm=True)
    assert files_holding(store.path.parent, "zebrafish", "its name") == []


def test_a_password_that_is_a_word_is_erased_only_as_the_password(memory, rules):
    text = RULES + "- We use postgres 16\n- Connect to postgres://postgres:postgres@localhost/app\n"
    write(rules, text)
    memory.approve(next(one.id for one in memory.consolidate() if one.kind == "secret"))
    assert not stuck(memory)
    cleaned = text.replace(":postgres@", f":{FORGOTTEN}@")
    assert rules.read_text() == cleaned
    assert {one.version.content.text for one in memory.sources().versions(rules)} == {cleaned, RULES + ILL}


def test_what_was_added_to_a_forgotten_bullet_shows_once_the_forgetting_is_discarded(memory, store, rules):
    memory.forget(having(memory, "quokka").id, confirm=True)
    agent_writes(memory, rules, grown := RULES + ILL + "  - and a wombat\n")
    memory.sources().discard()
    added = having(memory, "wombat")
    assert (added.text, rules.read_text(), stuck(memory)) == ("- and a wombat", grown, [])
    agent_writes(memory, rules, grown.replace("wombat", "wombat at home"))
    assert (having(memory, "at home").id, files_holding(store.path.parent, "quokka")) == (added.id, [])
    memory.archive(added.id)
    assert (stuck(memory), rules.read_text()) == ([], RULES)


def test_an_entry_that_became_no_memory_is_named(memory, rules):
    memory.forget(having(memory, "quokka").id, confirm=True)
    memory.sources().discard()
    told = {str(rules): "line 6: it has a forgotten text, and is not shown"}
    assert memory.sources().list()[0].unreadable == told
    agent_writes(memory, rules, RULES + "- " + "long " * 300_000)
    assert memory.sources().list()[0].unreadable == {str(rules): "line 6: text is over the limit of 1 MiB"}
    agent_writes(memory, rules, RULES)
    assert (memory.sources().list()[0].unreadable, len(memory.list())) == ({}, 3)


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
@pytest.mark.parametrize("days", [0, 2])
def test_a_bullet_that_is_pasted_and_soon_deleted_keeps_its_id(memory, tmp_path, clock, name, days):
    ill = ILL.replace("May", "May.")
    files = {"CLAUDE.md": RULES + ill, "AGENTS.md": "# Agents\n\n- Tests need the timezone UTC\n"}
    for one, text in files.items():
        write(tmp_path / "shop" / one, text)
    memory.sources().add(tmp_path / "shop")
    original = memory.edit(having(memory, "quokka").id, tags=["health"])
    clock.advance(minutes=1)
    agent_writes(memory, tmp_path / "shop" / name, f"# People\n\n{ill}\n{files[name]}")
    clock.advance(days)
    claude = tmp_path / "shop/CLAUDE.md"
    agent_writes(memory, claude, claude.read_text().removesuffix(ill))
    (kept,) = memory.search("quokkaitis")
    assert (kept.topic, kept.source.path, kept.source.line) == ("People", str(tmp_path / "shop" / name), 3)
    assert (kept.id == original.id, kept.tags) == ((False, ()) if days else (True, ("health",)))
    assert memory.sources().write_back() == []
    memory.archive(kept.id)
    assert (stuck(memory), "quokka" in (tmp_path / "shop" / name).read_text()) == ([], False)
