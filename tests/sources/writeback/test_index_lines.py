import shutil

import pytest

from memgui.formats.markdown import index
from memgui.model import short_id
from memgui.sources.writeback import writing
from tests.sources.writeback.test_write_back import RULES, named
from tests.support import files_holding, sql, texts, write

BODIES = {"port": "Staging runs on port 8081.", "db": "The database is Postgres.", "k": "Keep it simple."}


@pytest.fixture
def linked(memory, tmp_path):
    def link(index, **bodies):
        for name, body in (BODIES | bodies).items():
            write(
                tmp_path / f"shop/memory/{name}.md",
                f"---\nname: {name.title()}\ntype: project\n---\n{body}\n",
            )
        memory.sources().add((file := write(tmp_path / "shop/memory/MEMORY.md", index)).parent)
        return file

    return link


def written(memory, file):
    assert not any(draft.stuck for draft in memory.sources().write_back())
    return file.read_text()


@pytest.mark.parametrize(
    ("hook", "body", "old", "new", "expected"),
    [
        ("never mock the database; always seed", "Do not mock the DB. We never run these.", "never", "always", None),
        ("staging on 8081, prod on 8081 too", BODIES["port"], "8081", "9090", None),
        ("prod runs on port 8081", BODIES["port"], "8081", "9090", None),
        ("port 8081", "Staging has port 8081. Prod has port 8081.", "8081", "9090", None),
        ("staging runs on port 8081, prod on port 8081", BODIES["port"], "8081", "9090", "staging runs on port 9090, prod on port 8081"),
        ("Staging runs on port 8081.", BODIES["port"], "runs", "never runs", "Staging never runs on port 8081."),
    ],
)  # fmt: skip
def test_an_edit_reaches_only_a_clause_that_repeats_it(memory, linked, hook, body, old, new, expected):
    file = linked(before := f"- [Port](port.md) — {hook}\n", port=body)
    memory.edit(named(memory, body).id, text=body.replace(old, new, 1))
    assert written(memory, file) == f"- [Port](port.md) — {expected or hook}\n"
    memory.undo()
    assert written(memory, file) == before


def test_a_title_changes_only_the_label(memory, linked):
    file = linked("- [Port](port.md) — Port Said is a city, [Port](db.md)\n")
    memory.edit(named(memory, "Staging").id, title="Staging")
    assert written(memory, file) == "- [Staging](port.md) — Port Said is a city, [Port](db.md)\n"


def test_a_forgotten_secret_leaves_the_index_line(memory, linked):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    file = linked(f"- [Port](port.md) — {token}\n", port=f"The key is {token} for CI")
    memory.approve(next(one.id for one in memory.consolidate() if one.kind == "secret"))
    assert token not in written(memory, file)


@pytest.mark.parametrize(
    ("before", "gone", "after"),
    [
        ("- Tea is at four\n- [Port](port.md)\n  - Never restart on Mondays\n  - [DB](db.md)\n", ["port"], "- Tea is at four\n- Never restart on Mondays\n- [DB](db.md)\n"),
        ("- [Port](port.md)\n\t- [DB](db.md)\n\t- [K](k.md)\n", ["db"], "- [Port](port.md)\n\t- [K](k.md)\n"),
        ("- [Port](port.md), [DB](db.md), [K](k.md)\n", ["port"], "- [DB](db.md), [K](k.md)\n"),
        ("- Infra: [Port](port.md), [DB](db.md) — pg, [K](k.md)\n", ["db", "k"], "- Infra: [Port](port.md)\n"),
        ("- [Port](port.md) — see [DB](db.md)\n", ["port"], "- [DB](db.md)\n"),
        ("- [Port](port.md) — see [DB](db.md)\n- [DB](db.md)\n", ["port"], "- [DB](db.md)\n"),
        ("- **Infra:** [DB](db.md) — pg\n- [K](k.md)\n", ["db"], "- [K](k.md)\n"),
        ("- Never drop tables: [why](db.md)\n", ["db"], "- Never drop tables: [why](db.md)\n"),
    ],
)  # fmt: skip
def test_archiving_takes_only_the_topics_own_part_of_the_index(memory, linked, before, gone, after):
    file = linked(before)
    others = {one.id: one.text for one in memory.list() if one.text not in map(BODIES.get, gone)}
    for name in gone:
        memory.archive(named(memory, BODIES[name]).id)
    assert written(memory, file) == after
    assert {one.id: one.text for one in memory.list()} == others
    for _ in gone:
        memory.undo()
    assert written(memory, file) == before


@pytest.mark.parametrize("rest", ["\n- [K](k.md)", ", [K](k.md)", "\n  - [K](k.md)"])
def test_forgetting_takes_a_line_with_a_prefix(memory, store, linked, rest):
    file = linked(f"- Infra: [DB](db.md) — {BODIES['db']}{rest}\n")
    memory.forget(named(memory, "The database").id, confirm=True)
    assert written(memory, file).replace("Infra: ", "", rest.startswith(",")) == "- [K](k.md)\n"
    assert files_holding(store.path.parent, "is Postgres") == []


@pytest.mark.parametrize("gone", ["Tests need the timezone UTC", "Never commit secrets."])
def test_comments_join_nothing_and_stay(memory, tmp_path, gone):
    said = ["Tests need the timezone UTC", "Always review the diff.", "Never commit secrets."]
    before = "- {}\n<!-- team rules -->\n- {}\n- {}\n<!-- END managed -->\n".format(*said)
    memory.sources().add(file := write(tmp_path / "CLAUDE.md", before))
    assert sorted(texts(memory.list())) == sorted(said)
    memory.archive(named(memory, gone).id)
    assert written(memory, file) == before.replace(f"- {gone}\n", "")
    memory.undo()
    assert written(memory, file) == before


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_marker_in_a_memory_outlasts_archiving_and_forgetting(memory, tmp_path, gap):
    memo = f"Before a release:{gap}<!-- BEGIN managed -->{gap}- tag it\n- push it\n"
    before = f"# Rules\n\n{memo}<!-- END managed -->\n\nTea is at four.\n"
    memory.sources().add(file := write(tmp_path / "notes.md", before))
    memory.archive((release := named(memory, "Before")).id)
    assert written(memory, file) == before.replace(memo, "<!-- BEGIN managed -->\n")
    write(file, file.read_text() + "\nLunch is at one.\n")
    memory.undo()
    assert written(memory, file) == before + "\nLunch is at one.\n"
    memory.forget(release.id, confirm=True)
    assert written(memory, file) == before.replace(memo, "<!-- BEGIN managed -->\n") + "\nLunch is at one.\n"


def test_a_moved_home_is_put_back_without_touching_what_is_in_step(memory, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    memory.sources().add(write(old / "shop/CLAUDE.md", RULES))
    memory.sources().add(other := write(new / "blog/CLAUDE.md", "- Tea is at four\n"))
    write(other, "- Tea is at five\n")
    shutil.rmtree(old)
    memory.sources().move(old, new)
    memory.sources().put_back(new)
    assert ((new / "shop/CLAUDE.md").read_text(), other.read_text()) == (RULES, "- Tea is at five\n")


HEADER = "| File | Summary |\n|---|---|\n"
NO_LISTS = [
    (HEADER, "| `{0}.md` | all about {0} |\n"),
    (HEADER, "| On {0} | [{0}]({0}.md) | all about {0} |\n"),
    ("", "[{0}]({0}.md) — all about {0}\n"),
    ("", "[{0}]({0}.md): all about {0}\n\n"),
]


@pytest.mark.parametrize(("header", "line"), NO_LISTS)
def test_a_row_or_a_bare_link_goes_and_returns_with_its_topic_file(memory, store, linked, header, line):
    file = linked(before := header + "".join(map(line.format, BODIES)))
    assert sorted(texts(memory.list())) == sorted(BODIES.values())
    for name, body in BODIES.items():
        memory.archive(named(memory, body).id)
        assert f"about {name}" not in written(memory, file)
    assert (file.read_text().strip(), memory.list()) == (header.strip(), [])
    for _ in BODIES:
        memory.undo()
    assert written(memory, file) == before
    memory.forget(named(memory, BODIES["db"]).id, confirm=True)
    assert written(memory, file) == before.replace(line.format("db"), "")
    assert files_holding(store.path.parent, "about db") == []


def test_a_row_without_a_file_is_a_memory_that_takes_no_other_row_along(memory, linked):
    rows = ["| `port.md` | staging |\n", "| `gone.md` | lost |\n", "| `db.md` | pg |\n"]
    file = linked(HEADER + "".join(rows))
    (standing,) = memory.sources().list()
    assert (standing.missing_files, standing.unlisted_files) == (["gone.md"], ["k.md"])
    memory.archive(named(memory, "| `gone").id)
    assert written(memory, file) == HEADER + rows[0] + rows[2]


def test_a_table_of_a_projects_documents_is_no_index(memory, tmp_path):
    write(tmp_path / "shop/plan.md", "One.\n\nTwo.\n")
    write(tmp_path / "shop/MEMORY.md", table := HEADER + "| `plan.md` | written |")
    memory.sources().add(tmp_path / "shop")
    assert sorted(texts(memory.list())) == ["One.", "Two.", table]


def test_a_table_that_was_a_memory_passes_its_secrecy_on_and_splits_no_file_anew(
    memory, store, linked, tmp_path, monkeypatch
):
    write(tmp_path / "shop/memory/loose.md", "One.\n\nTwo.\n")
    with monkeypatch.context() as earlier:
        earlier.setattr(index, "_is_in_memory_folder", lambda path: False)
        file = linked(before := HEADER + "| `db.md` | pg |\n| `loose.md` | odds |\n")
    memory.edit((table := named(memory, "| File")).id, secrecy="secret")
    others = {record.id for record in memory.list()} - {table.id}
    sql(store.path, f"INSERT INTO unsplit VALUES ('{table.id}')")
    sql(store.path, "UPDATE sources SET stamp = 'unread'")
    memory.sources().sync()
    assert ({record.id for record in memory.list()}, written(memory, file)) == (others, before)
    assert [named(memory, BODIES[name]).secrecy for name in ("db", "k")] == ["secret", "public"]
    memory.forget(named(memory, BODIES["db"]).id, confirm=True)
    assert f"Memory {short_id(table.id)} still has" in writing.write(store, writing.preview(store)).message
