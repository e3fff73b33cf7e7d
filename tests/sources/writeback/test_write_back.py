import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import memgui
from memgui.cli import root
from memgui.errors import ConflictError, InvalidInputError
from memgui.sources.writeback import atomic_write, writing
from memgui.store.backup import snapshot
from memgui.util.progress import SILENT
from tests.support import THOROUGH, files_holding, fresh_store, posix_only, texts, write

RULES = "# Rules\n\n- Staging listens on port 5432\n- Deploys are on Tuesdays\n- Never push to main\n"
TOPIC = "---\nname: Staging port\ndescription: see PR #44: it moved\nglobs: **/*.ts\n---\nStaging uses port 5432.\n"
INDEX = "# Index\n\n- [Staging port](port.md) — it is 5432\n- Tea is at four o'clock\n"


def named(memory, start):
    return next(one for one in memory.list(state="all") if one.text.startswith(start))


@pytest.fixture
def rules(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "shop" / "CLAUDE.md", RULES))
    return file


@pytest.fixture
def folder(memory, tmp_path):
    write(tmp_path / "shop/memory/port.md", TOPIC)
    memory.sources().add(write(tmp_path / "shop/memory/MEMORY.md", INDEX))
    return tmp_path / "shop/memory"


BLOCKS = [
    "- Item {} is here.", "* Item {} is  spaced. ", "- Parent {} is here.\n\t- its child\n\t- another", "Paragraph {} says café.\nIt goes on.",
    "## Heading {}", "## A long heading about {}", "Run {} like this:\n\n```sh\n- not a bullet\n```", "1. First {}\n2. Second", "<!-- note {} -->",
    "- tiny {}", "- The very same line.", "---", "| a | {} |\n|---|---|\n| 1 | 2 |", "## Never\n- touch {}",
]  # fmt: skip


@settings(max_examples=400 if THOROUGH else 50, phases=[Phase.generate])
@given(
    st.lists(
        st.tuples(st.sampled_from(BLOCKS), st.sampled_from(["\n", "\n\n", "\n\n\n"])), min_size=1, max_size=8
    ),
    st.sampled_from(["", "---\nglobs: **/*.ts\ndescription: a # b\n---\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["CLAUDE.md", "notes.md"]),
    st.booleans(),
    st.lists(
        st.tuples(st.integers(0, 20), st.sampled_from([None, " And more.", "\n\nA second part."])),
        min_size=1,
        max_size=3,
    ),
)
def test_only_a_memorys_own_lines_change_and_undo_gives_the_bytes_back(
    blocks, front, end, encoding, name, ended, edits
):
    text = (
        front
        + "# Top\n\n"
        + "".join(block.format(number) + gap for number, (block, gap) in enumerate(blocks))
    )
    with fresh_store() as (store, memory):
        file, sources, past = store.path.with_name(name), memory.sources(), []
        file.write_bytes((text if ended else text.rstrip()).replace("\n", end).encode(encoding))
        sources.add(file)
        for pick, addition in edits:
            if not (records := memory.list()):
                break
            record, before = records[pick % len(records)], file.read_bytes()
            memory.edit(record.id, text=record.text + addition) if addition else memory.archive(record.id)
            (draft,) = sources.write_back()
            if draft.stuck:
                assert addition and file.read_bytes() == before
                memory.undo()
                continue
            past.append(before)
            old, new = (data.decode(encoding) for data in (before, file.read_bytes()))
            assert new.startswith((front + "# Top").replace("\n", end))
            assert new.count("\n") == new.count(end)
            changed = [line[1:].strip(" \t-*#") for line in draft.files[0].difference(0) if line[0] in "-+"]
            assert all(line in record.text + (addition or "") for line in changed), (old, new)
            others = {one.id: one.text for one in records if one.id != record.id}
            assert {one.id: one.text for one in memory.list()} == others | (
                {record.id: record.text + addition} if addition else {}
            )
        for before in reversed(past):
            memory.undo()
            sources.write_back()
            assert file.read_bytes() == before
        assert sources.sync()[0].unwritten == 0


def test_a_topic_file_and_its_index_line_change_together(memory, folder):
    port = named(memory, "Staging")
    memory.edit(port.id, text="Staging uses port 5433.")
    memory.sources().write_back()
    # "it is 5432" does not repeat the text, so nothing shows that it means the same port.
    assert [(folder / name).read_text() for name in ("port.md", "MEMORY.md")] == [
        TOPIC.replace("5432", "5433"),
        INDEX,
    ]
    memory.archive(port.id)
    memory.sources().write_back()
    assert {one.name: one.read_text() for one in folder.iterdir()} == {
        "MEMORY.md": "# Index\n\n- Tea is at four o'clock\n"
    }
    for _ in range(2):
        memory.undo()
        memory.sources().write_back()
    assert [(folder / name).read_text() for name in ("port.md", "MEMORY.md")] == [TOPIC, INDEX]


def test_save_to_and_its_undo(memory, folder, rules):
    for target in (folder, rules):
        memory.sources().save_to(record := memory.remember("Logs are in UTC").id, target)
        memory.sources().write_back()
        assert memory.show(record).linked
    assert (rules.read_text(), len(memory.list())) == (RULES + "- Logs are in UTC\n", 7)
    assert (folder / "MEMORY.md").read_text() == INDEX + "- [Logs are in UTC](logs-are-in-utc.md)\n"
    memory.undo()
    memory.sources().write_back()
    assert rules.read_text() == RULES
    with pytest.raises(InvalidInputError, match="secret"):
        memory.sources().save_to(memory.remember("Hush", secrecy="secret").id, rules)


@pytest.mark.parametrize("title", ["Con", "Memory", "User", "2026-01-01 outage", "PORT"])
def test_a_new_topic_file_gets_a_name_that_means_nothing_else(memory, folder, title):
    memory.sources().save_to(record := memory.remember("One.\n\nTwo.", title=title).id, folder)
    assert [draft.stuck for draft in memory.sources().write_back()] == [[]]
    name = Path(memory.show(record).source.path).name
    assert (name.startswith(("note-", "port-2")), len(memory.list())) == (True, 3)


def test_both_changes_survive_or_it_is_a_conflict(memory, store, rules):
    port = memory.edit(named(memory, "Staging").id, text="Staging listens on port 5433")
    shown = writing.preview(store)
    write(rules, RULES + "- An agent added this\n")
    writing.write(store, shown)
    assert rules.read_text() == RULES.replace("5432", "5433") + "- An agent added this\n"
    memory.edit(port.id, text="Staging listens on port 1")
    shown = writing.preview(store)
    write(rules, theirs := RULES.replace("5432", "2"))
    with pytest.raises(ConflictError):
        writing.write(store, shown)
    assert (memory.sources().write_back()[0].stuck[0].reason, rules.read_text()) == (writing.CONFLICT, theirs)
    memory.sources().discard()
    assert memory.show(port.id).text == "Staging listens on port 2"
    memory.edit(port.id, text="Staging listens on port 3")
    write(rules, RULES)
    memory.sources().write_back(overwrite=True)
    assert rules.read_text() == RULES.replace("5432", "3")


def test_only_a_persons_choice_is_written(memory, agent, rules, clock):
    agent.archive(named(memory, "Staging").id)
    memory.edit(named(memory, "Never").id, retention="session")
    clock.advance(2)
    assert memory.tick().expired == 1
    assert memory.sources().write_back() == []
    memory.archive(named(memory, "Deploys").id)
    with pytest.raises(InvalidInputError, match="person"):
        agent.sources().write_back()
    assert rules.read_text() == RULES


@posix_only
def test_the_command_line_writes_through_a_symlink_and_keeps_the_mode(store, memory, tmp_path):
    real = write(tmp_path / "dot" / "rules.md", RULES)
    real.chmod(0o640)
    (alias := tmp_path / "CLAUDE.md").symlink_to(real)

    def run(*arguments):
        result = CliRunner().invoke(root, [*map(str, arguments), "--store", str(store.path), "--json"])
        assert result.exit_code == 0, result.output
        return result

    assert json.loads(run("sources", "add", alias).stdout)["sources"][0]["records"] == 3
    assert "-- Never push to main" in run("archive", named(memory, "Never").id).stderr
    assert ("Never" in real.read_text(), alias.is_symlink(), real.stat().st_mode & 0o777) == (
        False,
        True,
        0o640,
    )
    run("undo")
    assert real.read_text() == RULES


@pytest.mark.parametrize("done", [0, 1])
def test_a_crash_between_files_is_repaired_at_the_next_start(memory, store, folder, monkeypatch, done):
    memory.archive(named(memory, "Staging").id)
    real, calls = atomic_write._put_in_place, []

    def crash(one):
        if len(calls) == done:
            raise SystemExit
        calls.append(real(one))

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(atomic_write, "_put_in_place", crash)
        memory.sources().write_back()
    memgui.open(store.path, actor="user").close()
    assert {one.name: "port" in one.read_text() for one in folder.iterdir()} == {"MEMORY.md": False}
    assert (texts(memory.list()), memory.sources().list()[0].unwritten) == (["Tea is at four o'clock"], 0)


def test_forgetting_reaches_the_versions_and_the_files(memory, store, folder, rules):
    memory.forget(named(memory, "Staging uses").id, named(memory, "Deploys").id, confirm=True)
    write(rules, RULES + "- Something new\n")
    memory.sources().sync()
    assert files_holding(store.path.parent, "Tuesdays", "uses port", "it moved", "it is 5432") == []
    memory.sources().write_back()
    assert (
        "Tuesdays" in rules.read_text(),
        (folder / "port.md").exists(),
        len(memory.list(state="all")),
    ) == (False, False, 4)


def test_a_forgotten_secret_leaves_the_versions(memory, store, rules):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write(rules, RULES + f"- The token is {token}\n")
    memory.approve(next(one.id for one in memory.consolidate() if one.kind == "secret"))
    memory.sources().write_back()
    assert (files_holding(store.path.parent, token), token in rules.read_text()) == ([], False)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (".hermes/memories/USER.md", "Uses Debian\n§\nLikes tea\n- green", "Likes tea\n- green"),
        ("memory.jsonl", '{"type":"entity","name":"a","x":1,"entityType":"b","observations":["Uses Debian", "caf\\u00e9"]}', '{"type":"entity","name":"a","x":1,"entityType":"b","observations":["caf\\u00e9"]}'),
    ],
)  # fmt: skip
def test_other_formats(memory, home, name, before, after):
    memory.sources().add(file := write(Path(home, name), before))
    assert list(file.parent.iterdir()) == [file]
    memory.archive(named(memory, "Uses").id)
    memory.sources().write_back()
    assert (file.read_text(), len(memory.list())) == (after, 1)
    memory.undo()
    memory.sources().write_back()
    assert file.read_text() == before


def test_deleting_a_folders_last_file_can_be_undone(memory, tmp_path):
    memory.sources().add((file := write(tmp_path / "rules/port.mdc", TOPIC)).parent)
    memory.archive(named(memory, "Staging").id)
    memory.sources().write_back()
    assert not file.exists()
    memory.undo()
    memory.sources().write_back()
    assert file.read_text() == TOPIC


def test_hermes_lock_is_respected(memory, home, monkeypatch):
    fcntl = pytest.importorskip("fcntl")
    memory.sources().add(file := write(home / ".hermes/memories/MEMORY.md", "Uses Debian"))
    memory.edit(named(memory, "Uses").id, text="Uses Fedora")
    monkeypatch.setattr(atomic_write, "_LOCK_SECONDS", 0)
    with file.with_suffix(".md.lock").open("w") as lock, pytest.raises(ConflictError, match="holding"):
        fcntl.flock(lock, fcntl.LOCK_EX)
        memory.sources().write_back()
    assert (file.read_text(), len(list(file.parent.iterdir()))) == ("Uses Debian", 2)
    memory.sources().write_back()
    assert file.read_text() == "Uses Fedora"


def test_the_last_short_bullet_keeps_its_text_when_its_neighbour_goes(memory, tmp_path):
    memory.sources().add(
        write(tmp_path / "CLAUDE.md", "# Top\n\n- tiny\n- This one is longer.\n<!-- end -->\n")
    )
    memory.archive(named(memory, "This one").id)
    memory.sources().write_back()
    assert [record.text for record in memory.list()] == ["tiny"]


def test_a_forgotten_line_leaves_its_file_even_if_the_erasure_has_to_wait(memory, store, rules):
    forgetting = ["forget", named(memory, "Deploys").id, "--confirm", "--store", str(store.path)]
    with snapshot.scratch(store.private, SILENT):  # as a running backup holds it
        result = CliRunner().invoke(root, forgetting)
    assert (result.exit_code, "is not finished" in result.stderr) == (1, True)
    assert "Tuesdays" not in rules.read_text()


@pytest.mark.parametrize("name", ["notes/port.md", "shop/.cursor/rules/port.mdc"])
def test_a_file_that_is_linked_alone_comes_back_after_its_memory_was_archived(memory, tmp_path, name):
    memory.sources().add(file := write(tmp_path / name, TOPIC))
    memory.archive((record := named(memory, "Staging")).id)
    memory.sources().write_back()
    assert (file.exists(), memory.sources().sync()[0].state) == (False, "in step")
    memory.undo()
    memory.sources().write_back()
    assert (file.read_text(), [found.id for found in memory.list()]) == (TOPIC, [record.id])
    file.unlink()
    assert (memory.sources().sync()[0].state, len(memory.list())) == ("offline", 1)
