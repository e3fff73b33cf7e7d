"""A forgotten memory stays out of the place where it lived, and takes no other text with it."""

import json
import shutil
import subprocess

import pytest
from sqlalchemy import event

import memgui
from memgui.access import agent_writes
from memgui.model import Actor
from memgui.store.erase import spare_tombstones, tombstones
from tests.store import version_1
from tests.support import files_holding, sql, texts, write, write_jsonl

LAWYER = "The lawyer is at Vexley"
OTHERS = "# Rules\n\n- Tests need Redis.\n- Deploys happen on Tuesdays.\n"
RELEASE = "Before a release, run:\n\n```sh\nnpm ci\nnpm test\nnpm publish\n```"


def project(folder, text):
    (folder / ".git").mkdir(parents=True)
    return write(folder / "CLAUDE.md", text)


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def forget(memory, text):
    (record,) = (one for one in memory.list(state="all") if one.text == text)
    memory.forget(record.id, confirm=True)


def transcript(home, session, turns):
    lines = [
        {"type": "user", "uuid": f"{session}{number}", "sessionId": session, "message": {"content": text}}
        for number, text in enumerate(turns)
    ]
    return write_jsonl(home / f".claude/projects/-{session}/{session}.jsonl", lines).parent


def stored_versions(memory, file):
    return [one.version.content.text for one in memory.sources().versions(file)]


def test_a_forgotten_conversation_takes_no_turn_of_another(memory, home):
    said = ["yes", "Done.", "Please run all of the tests and then commit the result", "npm test"]
    memory.sources().add(old := transcript(home, "old", said))
    memory.forget(session="old", confirm=True)
    later = [*said, "Done.\nThe migration must never run again."]
    memory.sources().add(transcript(home, "new", later), project(home / "shop", RELEASE))
    memory.sources().remove(old)
    memory.sources().add(old)
    assert (texts(memory.journal()), texts(memory.list())) == (later, [RELEASE])


def test_a_forgotten_turn_takes_no_later_turn_of_its_own_conversation(memory, home):
    memory.sources().add(transcript(home, "talk", ["Shall I?", "yes"]))
    memory.forget(memory.journal()[1].id, confirm=True)
    transcript(home, "talk", ["Shall I?", "yes", "And this?", "yes"])
    memory.sources().sync()
    assert texts(memory.journal()) == ["Shall I?", "And this?", "yes"]


def test_forgetting_a_short_turn_takes_no_proposal_of_an_agent(memory, store, home):
    memory.sources().add(transcript(home, "old", ["yes", "All tests pass."]))
    coder = store.acting_as(Actor("coder", "mcp"))
    proposal = agent_writes.update(
        coder, memory.remember("Ask").id, {"text": "Say yes. All tests pass."}
    ).proposal
    memory.forget(session="old", confirm=True)
    assert [one.id for one in memory.proposals()] == [proposal.id]


@pytest.mark.parametrize("linked_first", [True, False])
@pytest.mark.parametrize("text", ["npm test", "Always run the whole suite of tests before you push"])
def test_another_project_keeps_the_same_text(memory, home, text, linked_first):
    whole = f"{OTHERS}- {text}\n\nTo release, run:\n\n```\n{text}\nnpm publish\n```\n"
    theirs = project(home / "hobby/app", whole)
    memory.sources().add(project(home / "work/app", f"- {text}\n"), *[theirs] * linked_first)
    memory.forget(source=str(home / "work"), confirm=True)
    memory.sources().add(theirs)
    write(theirs, whole := f"{whole}\nA new rule.\n")
    memory.sources().sync()
    release = memory.search("release")[0]
    memory.edit(release.id, text=release.text.replace("To release", "To ship"))
    memory.sources().write_back()
    assert text in texts(memory.list())
    assert theirs.read_text() == stored_versions(memory, theirs)[0] == whole.replace("To release", "To ship")
    assert all(version.count(text) == 2 for version in stored_versions(memory, theirs))


@pytest.mark.parametrize("written_back", [True, False])
def test_its_own_file_keeps_the_same_line_in_other_memories(memory, home, written_back):
    rest = f"- Tests need Redis.\n- Deploys happen on Tuesdays.\n\n## npm test\n\n{RELEASE}\n"
    memory.sources().add(file := project(home / "shop", f"- npm test\n{rest}"))
    forget(memory, "npm test")
    assert stored_versions(memory, file) == [rest]
    memory.sources().write_back() if written_back else memory.sources().discard()
    hotfix = "For a hotfix, run:\n\n```\nnpm test\n```"
    write(file, f"{file.read_text().replace('npm ci', 'npm i')}\n{hotfix}\n")
    memory.sources().sync()
    assert {RELEASE.replace("npm ci", "npm i"), hotfix} < set(texts(memory.list()))
    assert "npm test" not in texts(memory.list(state="all"))
    assert stored_versions(memory, file)[0].count("npm test") == 3


def test_a_topic_file_with_a_forgotten_line_is_kept_and_backed_up(memory, home):
    memory.forget(memory.remember("npm test").id, confirm=True)
    write(home / "notes/MEMORY.md", "- [Release](release.md) — how\n")
    file = write(home / "notes/release.md", f"---\nname: Release\n---\n{RELEASE}\n")
    memory.sources().add(file.parent)
    assert (texts(memory.list()), stored_versions(memory, file)) == ([RELEASE], [file.read_text()])


def test_an_index_line_for_two_files_loses_only_the_forgotten_one(memory, store, home):
    index = write(home / "notes/MEMORY.md", "- [Quokka](a.md), [Wombat](b.md)\n")
    for name in "ab":
        write(home / f"notes/{name}.md", f"The note {name}.\n")
    memory.sources().add(index)
    forget(memory, "The note a.")
    write(index, f"{index.read_text()}- Tea is at four.\n")
    memory.sources().sync()
    assert all("[Wombat](b.md)" in version for version in stored_versions(memory, index))
    assert files_holding(store.path.parent, "quokka") == []


def renamed(memory, shop):
    return shop.rename(shop.with_name("store"))


def copied_and_pointed_at(memory, shop):
    shutil.copytree(shop, new := shop.with_name("store"))
    shutil.rmtree(shop)
    memory.sources().move(shop, new)
    return new


def worktree(memory, shop):
    git(shop, "worktree", "add", "-b", "fix", new := shop.with_name("shop-fix"))
    return new


def other_file(memory, shop):
    return (shop / "CLAUDE.md").rename(shop / "AGENTS.md")


def linked_again(memory, shop):
    memory.sources().remove(shop)
    return shop


@pytest.mark.parametrize("way", [renamed, copied_and_pointed_at, worktree, other_file, linked_again])
def test_it_stays_out_of_its_project_wherever_that_goes(memory, store, home, way):
    write((shop := home / "shop") / "CLAUDE.md", f"{OTHERS}- {LAWYER}\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add"]):
        git(shop, *arguments)
    memory.sources().add(shop)
    forget(memory, LAWYER)
    memory.sources().discard()
    memory.sources().add(way(memory, shop))
    memory.sources().sync()
    assert files_holding(store.path.parent, "Vexley") == []
    assert "Tests need Redis." in texts(memory.list())


def test_it_stays_out_of_a_project_that_had_moved_before(memory, store, home):
    memory.sources().add(project(home / "shop", f"{OTHERS}- {LAWYER}\n"))
    new = renamed(memory, home / "shop")
    forget(memory, LAWYER)
    memory.sources().add(new)
    assert files_holding(store.path.parent, "Vexley") == []


def test_a_new_project_is_not_taken_for_a_deleted_one(memory, home):
    memory.sources().add(project(home / "shop", f"- {LAWYER}\n"))
    forget(memory, LAWYER)
    shutil.rmtree(home / "shop")
    memory.sources().add(project(home / "blog", f"- {LAWYER}\n"))
    assert texts(memory.list()) == [LAWYER]


@pytest.mark.parametrize("form", ["markdown", "csv", "jsonl"])
def test_an_export_brings_it_back_to_no_namespace_and_keeps_its_twins(memory, tmp_path, form):
    twins = [memory.remember(LAWYER, namespace=name) for name in ("shop", "blog")]
    memory.export(file := tmp_path / f"all.{'md' if form == 'markdown' else form}", form)
    memory.forget(twins[0].id, confirm=True)
    assert [skip.reason for skip in memory.import_files(file).skipped] == ["it was forgotten"]
    assert {one.namespace for one in memory.list()} == {"blog"}


def test_a_replacing_import_keeps_a_twin_in_the_same_namespace(memory, tmp_path):
    gone, kept = memory.remember(LAWYER), memory.remember(LAWYER)
    memory.export(tmp_path / "all.jsonl", "jsonl")
    memory.forget(gone.id, confirm=True)
    memory.import_files(tmp_path / "all.jsonl", strategy="replace")
    assert [one.id for one in memory.list()] == [kept.id]


def test_an_imported_file_that_has_moved_does_not_bring_it_back(memory, home):
    memory.import_files(file := write(home / "Downloads/notes.md", f"- {LAWYER}\n"))
    forget(memory, LAWYER)
    (home / "Documents").mkdir()
    memory.import_files(file.rename(home / "Documents/notes.md"))
    assert memory.list() == []


def test_an_erased_credential_is_masked_in_another_project_and_hides_nothing_there(memory, store, home):
    line = "Deploy with the token ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8 from CI."
    memory.sources().add(project(home / "shop", f"- {line}\n"))
    memory.approve(memory.consolidate()[0].id)
    memory.sources().add(project(home / "blog", f"- {line}\n"))
    assert texts(memory.list(namespace="blog")) == ["Deploy with the token [forgotten] from CI."]
    assert files_holding(store.path.parent, "a1B2c3D4e5") == []


def test_the_work_of_a_sync_and_a_forget_does_not_grow_with_the_tombstones(memory, store, home, monkeypatch):
    rules = "".join(f"- Rule {number} holds for the worker.\n" for number in range(50))
    memory.sources().add(file := project(home / "shop", rules))
    forget(memory, "Rule 0 holds for the worker.")
    counted, digest = [], tombstones.digest
    monkeypatch.setattr(tombstones, "digest", lambda *given: counted.append("hash") or digest(*given))
    event.listen(store._engine, "before_cursor_execute", lambda *given: counted.append("statement"))

    def work(number):
        memory.sources().write_back()
        counted.clear()
        write(file, f"{file.read_text()}- Another rule {number}.\n")
        memory.sources().sync()
        forget(memory, f"Another rule {number}.")
        return counted.count("hash"), counted.count("statement")

    work(0)
    before = work(1)
    memory.sources().add(transcript(home, "long", ["A line.\n" * size for size in range(1, 120)]))
    memory.forget(session="long", confirm=True)
    memory.sources().remove(home / ".claude/projects/-long")
    assert work(2) == before


def test_switching_between_two_branches_stores_each_text_once(memory, store, home):
    branches = [f"{OTHERS}- {LAWYER}\n", f"{OTHERS}- {LAWYER}\n- One more rule.\n"]
    memory.sources().add(file := project(home / "shop", branches[0]))
    for text in branches[::-1] * 3:
        write(file, text)
        memory.sources().sync()
    assert stored_versions(memory, file) == [*branches * 3, branches[0]]
    assert sql(store.path, "SELECT count(text) FROM file_versions") == [(2,)]
    forget(memory, LAWYER)
    assert stored_versions(memory, file) == [*[OTHERS, f"{OTHERS}- One more rule.\n"] * 3, OTHERS]


def test_the_tombstones_of_0_1_0_stop_only_a_whole_memory_of_more_than_five_words(path, home):
    courier, tax = (
        "The courier contract ends with the last day of March.",
        "Shall the old tax return be filed again?",
    )
    with memgui.open(version_1.unpack(path), actor="user") as memory:
        around = f"Ask first:\n\n```\n{courier}\n```"
        memory.sources().add(project(home / "blog", f"- npm test\n- {courier}\n\n{around}\n"))
        memory.sources().add(transcript(home, "new", ["yes", tax, f"{tax}\nAnd the new one?"]))
        assert set(texts(memory.list(namespace="blog"))) == {"npm test", around}
        assert texts(memory.journal("new")) == ["yes", f"{tax}\nAnd the new one?"]
        rows, _ = spare_tombstones.read(path)
        lines = [{"id": row[0], "text": "reworded"} for row in rows if len(row[0]) == 36]
        assert memory.import_files(write_jsonl(home / "ids.jsonl", lines)).imported == 0
        memory.import_files(write_jsonl(home / "token.jsonl", [f"Try {version_1.TOKEN} there"]))
        assert files_holding(path.parent, version_1.TOKEN) == []


def test_forgetting_reaches_the_copy_from_before_the_upgrade(path):
    with memgui.open(version_1.unpack(path), actor="user") as memory:
        assert not memory.forget(memory.get("network", "port").id, confirm=True).erasure_pending
        assert files_holding(path.parent, "VPN listens") == []
    (copy,) = path.parent.glob("*-private/replaced-*")
    assert ("The logo is attached",) in sql(copy, "SELECT text FROM texts")


@pytest.mark.parametrize("damaged", [False, True])
def test_forgetting_reaches_what_a_restore_replaced_and_leaves_the_rest(path, tmp_path, damaged):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    with memgui.open(tmp_path / "other.db") as other:
        other.remember("The quokkaitis diagnosis was confirmed")
        other.remember(f"Deploy with {token}")
        other.export(tmp_path / "both.jsonl", "jsonl", include=["secret"])
        backup = other.backup(tmp_path / "backups", "passphrase")
    with memgui.open(path) as memory:
        memory.import_files(tmp_path / "both.jsonl")
        memory.remember("The quokkaitis diagnosis was confirmed")
        memory.remember("Only the replaced store has this")
    if damaged:
        path.write_bytes(bytes(16) + path.read_bytes()[16:])
    memgui.restore(path, backup, "passphrase", confirm=True)
    with memgui.open(path, actor="user") as memory:
        forget(memory, "The quokkaitis diagnosis was confirmed")
        memory.approve(memory.consolidate()[0].id)
    assert files_holding(path.parent, "quokka", token) == []
    assert len(files_holding(path.parent, "Only the replaced store has this")) == 1


def test_a_rule_that_is_kept_in_a_sibling_file_stays_when_that_file_moves(memory, home):
    project(home / "mono", OTHERS)
    web, api = (write(home / f"mono/{part}/AGENTS.md", f"- {LAWYER}\n") for part in ("web", "api"))
    memory.sources().add(home / "mono")
    memory.forget(memory.list(source=str(web))[0].id, confirm=True)
    memory.sources().add(moved := api.parent.rename(home / "mono/server") / api.name)
    assert (texts(memory.list(source=str(moved))), memory.list(source=str(web))) == ([LAWYER], [])
    assert stored_versions(memory, moved) == [f"- {LAWYER}\n"]


@pytest.mark.parametrize(
    ("line", "later", "kept"),
    [
        ("Is vegetarian", "## Ann\n\n## Bob\n\n- {}\n", True),
        ("Is vegetarian", "## Ann Lee\n\n- {}\n", False),
        ("Is vegetarian", "# Team\n\n## Ann\n\n- {}\n", False),
        ("Is vegetarian", "## Ann\n\n- {}\n", False),
        ("Must be asked before anything is booked", "## Ann\n\n## Bob\n\n- Travels a lot.\n  - {}\n", True),
        ("Must be asked before anything is booked", "## Ann\n\n- Travels a lot.\n  - {}\n", False),
        ("Must be asked before anything is booked", "## People\n\n- {}\n", False),
    ],
)
def test_words_that_take_their_meaning_from_another_heading_are_another_memory(
    memory, home, line, later, kept
):
    memory.sources().add(file := write(home / "shop/notes.md", f"## Ann\n\n- {line}\n\n{OTHERS}"))
    forget(memory, line)
    memory.sources().write_back()
    write(file, f"{later.format(line)}\n{OTHERS}")
    assert any(line in text for text in texts(memory.list())) == kept
    assert (line in stored_versions(memory, file)[0]) == kept


def test_one_entitys_forgotten_observation_is_not_anothers(memory, home):
    def graph(ann, bob):
        lines = [
            {"type": "entity", "name": name, "entityType": "person", "observations": said}
            for name, said in (("Ann", ann), ("Bob", bob))
        ]
        return write_jsonl(home / "memory.jsonl", lines)

    said = "Works in the harbour office on Mondays and Fridays"
    memory.sources().add(graph([said, "Likes tea"], ["Likes golf"]))
    forget(memory, said)
    memory.sources().write_back()
    graph([said, "Likes tea"], ["Likes golf", said])
    assert [record.topic for record in memory.list() if record.text == said] == ["Bob"]


def test_a_new_topic_file_under_a_forgotten_name_keeps_its_other_facts(memory, home):
    front, rule = "---\nname: Git\ntype: project\n---\n", "Never push to main."
    write(home / "memory/tea.md", "---\nname: Tea\ntype: project\n---\nAt four.\n")
    memory.sources().add((file := write(home / "memory/git.md", front + rule)).parent)
    forget(memory, rule)
    memory.sources().write_back()
    write(file, f"{front}- {rule}\n- Sign each commit with the key on the ring.\n")
    assert texts(memory.search("sign")) == ["- Sign each commit with the key on the ring."]
    assert stored_versions(memory, file) == [f"{front}- Sign each commit with the key on the ring.\n"]


def test_a_new_project_in_the_place_of_a_moved_one_has_none_of_its_tombstones(memory, home):
    memory.sources().add(project(home / "app", f"{OTHERS}- npm test\n"))
    forget(memory, "npm test")
    memory.sources().move(home / "app", (home / "app").rename(home / "app-old"))
    memory.sources().add(new := project(home / "app", "- npm test\n"))
    assert [record.source.path for record in memory.search("npm")] == [str(new)]


def test_a_text_that_was_commented_out_is_erased_and_one_in_a_heading_is_named(memory, path, home):
    memory.sources().add(
        file := project(home / "shop", f"{OTHERS}- {LAWYER}\n- The safe is behind the map\n")
    )
    for text in (
        f"{OTHERS}\n<!-- {LAWYER} -->\n",
        f"{OTHERS}\n## The safe is behind the map\n\n- It is green.\n",
    ):
        write(file, text)
        memory.sources().sync()
    forget(memory, LAWYER)
    assert files_holding(path.parent, "Vexley") == []
    (safe,) = (record for record in memory.list(state="all") if record.text.startswith("The safe"))
    assert texts(memory.forget(safe.id).remains.records) == ["It is green."]


def test_an_erased_credential_is_not_stored_again_by_hand(path):
    with memgui.open(version_1.unpack(path), actor="user") as memory:
        record = memory.remember(f"Try {version_1.TOKEN} there", tags=[version_1.TOKEN])
        assert (record.text, record.tags) == ("Try [forgotten] there", ("[forgotten]",))
        assert memory.edit(record.id, text=f"Or {version_1.TOKEN}").text == "Or [forgotten]"
        assert files_holding(path.parent, version_1.TOKEN) == []


def test_the_spare_list_only_grows_by_what_is_new_and_is_mended_if_cut(memory, store):
    spare, ids = (
        store.private / "tombstones.json",
        [memory.remember(word).id for word in ("ash", "elm", "oak")],
    )
    memory.forget(ids[0], confirm=True)
    first = spare.read_bytes()
    memory.forget(ids[1], confirm=True)
    assert [[row[0] for row in json.loads(line)] for line in spare.read_bytes().splitlines()] == [
        ids[:1],
        ids[1:2],
    ]
    spare.write_bytes(spare.read_bytes()[: len(first) + 9])
    rows, is_whole = spare_tombstones.read(store.path)
    assert ([row.id for row in rows], is_whole) == (ids[:1], False)
    memory.forget(ids[2], confirm=True)
    assert sorted(row.id for row in spare_tombstones.read(store.path)[0]) == sorted(ids)


def test_forgetting_leaves_the_words_of_a_memory_that_only_a_damaged_copy_has(path, tmp_path):
    only_there = "Postgres upgrade is planned: rotation of replicas."
    with memgui.open(path) as memory:
        memory.remember("The Postgres keyring rotation is quokkaitis.")
        backup = memory.backup(tmp_path / "backups", "passphrase")
        memory.remember(only_there)
    path.write_bytes(bytes(16) + path.read_bytes()[16:])
    memgui.restore(path, backup, "passphrase", confirm=True)
    with memgui.open(path, actor="user") as memory:
        memory.forget(memory.list()[0].id, confirm=True)
    assert (files_holding(path.parent, "quokka"), len(files_holding(path.parent, only_there))) == ([], 1)


def test_a_sibling_files_rule_returns_with_its_branch_and_frees_no_other_file(memory, home):
    project(home / "mono", OTHERS)
    web, api = (write(home / f"mono/{part}/AGENTS.md", f"{OTHERS}- {LAWYER}\n") for part in ("web", "api"))
    memory.sources().add(home / "mono")
    write(api, OTHERS)
    memory.forget(memory.search("Vexley")[0].id, confirm=True)
    memory.sources().add(write(web.with_name("GEMINI.md"), f"- {LAWYER}\n"))
    assert memory.search("Vexley") == []
    write(api, f"{OTHERS}- {LAWYER}\n")
    assert [record.source.path for record in memory.search("Vexley")] == [str(api)]


def test_a_forgotten_fields_value_does_not_return_as_a_note(memory, home):
    said = "The spare key is under the third flower pot"
    memory.forget(memory.remember(said, topic="house", field="key", namespace="notes").id, confirm=True)
    assert (
        memory.import_files(
            write_jsonl(home / "a.jsonl", [{"text": said, "topic": "Notes", "namespace": "notes"}])
        ).imported
        == 0
    )
