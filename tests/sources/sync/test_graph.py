"""The MCP memory server's `memory.jsonl`: broken lines, dates and projects."""

import json
import os
from datetime import UTC, datetime

import pytest

from memgui.formats.agents import mcp_memory
from tests.sources.writeback.test_write_back import named
from tests.support import files_holding, sql, texts, write

MARCH = datetime(2025, 3, 4, 9, 30, tzinfo=UTC)


def line(name, *observations, **more):
    said = {"type": "entity", "name": name, "entityType": "thing", "observations": observations} | more
    return json.dumps(said, separators=(",", ":")) + "\n"


PUMP, ROOF, SHED = (
    line("Pump", "Hums at night", "Is old"),
    line("Roof", "Has tiles", "Is old"),
    line("Shed", "Leaks"),
)
EVERY = ["Has tiles", "Hums at night", "Is old", "Is old", "Leaks"]
BROKEN = [
    ROOF[:50] + "\n",
    ROOF.strip() + ROOF,
    "{\n",
    '{"type":"entity","name":"Roof","observations":null}\n',
]


def active(memory):
    memory.sources().sync()
    return sorted(texts(memory.list()))


@pytest.mark.parametrize("bad", BROKEN)
@pytest.mark.parametrize("number", [1, 2])
def test_a_bad_line_is_named_and_left_as_it_is(memory, tmp_path, bad, number):
    lines = [PUMP, SHED]
    lines.insert(number - 1, bad)
    memory.sources().add(file := write(tmp_path / "memory.jsonl", "".join(lines)))
    assert active(memory) == ["Hums at night", "Is old", "Leaks"]
    assert memory.sources().list()[0].unreadable[str(file)].startswith(f"line {number}: not ")
    memory.edit(named(memory, "Leaks").id, text="Is dry")
    memory.sources().write_back()
    assert file.read_text() == "".join(lines).replace("Leaks", "Is dry")


@pytest.mark.parametrize("bad", BROKEN)
def test_a_line_that_breaks_keeps_its_memories_while_the_others_are_followed(memory, tmp_path, bad):
    memory.sources().add(file := write(tmp_path / "memory.jsonl", PUMP + ROOF + SHED))
    write(file, line("Pump", "Is old") + bad + SHED)
    assert active(memory) == ["Has tiles", "Is old", "Is old", "Leaks"]
    write(file, line("Pump", "Is old") + bad)
    assert active(memory) == ["Has tiles", "Is old", "Is old"]
    write(file, line("Pump", "Is old") + ROOF)
    memory.sources().sync()
    assert ([record.revision for record in memory.list(topic="Roof")], len(memory.list(state="all"))) == (
        [1, 1],
        5,
    )
    assert memory.sources().list()[0].unreadable == {}


def test_a_file_that_is_cut_inside_a_line_archives_nothing(memory, tmp_path):
    whole = PUMP + ROOF + SHED
    memory.sources().add(file := write(tmp_path / "memory.jsonl", whole))
    for size in (len(whole) - 5, 1, 30, len(PUMP) + 70, len(PUMP) + 2, len(whole)):
        write(file, whole[:size])
        assert (active(memory), memory.sources().list()[0].state) == (EVERY, "in step")
    assert {record.revision for record in memory.list(state="all")} == {1}


def test_a_change_to_a_memory_on_a_broken_line_waits(memory, tmp_path):
    memory.sources().add(file := write(tmp_path / "memory.jsonl", PUMP + ROOF))
    write(file, PUMP + BROKEN[0])
    memory.edit(named(memory, "Has").id, text="Has slates")
    assert (len(memory.sources().write_back()[0].stuck), file.read_text()) == (1, PUMP + BROKEN[0])
    write(file, PUMP + ROOF)
    memory.sources().write_back()
    assert file.read_text() == PUMP + ROOF.replace("tiles", "slates")


@pytest.mark.parametrize("bad", ["no JSON at all\n", ROOF[:50] + "\n", SHED[:-4] + "\n"])
def test_forgetting_reaches_the_versions_past_a_bad_line(memory, store, tmp_path, bad):
    memory.sources().add(write(tmp_path / "memory.jsonl", bad + PUMP))
    memory.forget(named(memory, "Hums").id, confirm=True)
    assert files_holding(store.path.parent, "Hums at night") == []


def test_dates_and_the_project_are_used(memory, tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    dated = line("Roof", "Has tiles", createdAt=MARCH.isoformat(), lastModified="2025-04-01T00:00:00Z")
    file = write(tmp_path / "shop/data/memory.jsonl", dated + line("Shed", "Leaks", createdAt="soon"))
    os.utime(file, (1_750_000_000,) * 2)
    memory.sources().add(tmp_path / "shop")
    roof, shed = named(memory, "Has"), named(memory, "Leaks")
    assert (roof.created_at, roof.updated_at.month, roof.date_estimated) == (MARCH, 4, False)
    assert (shed.created_at.timestamp(), shed.date_estimated) == (1_750_000_000, True)
    assert {(record.scope, record.namespace) for record in memory.list()} == {("repository", "shop")}
    write(file, dated.replace('"]', '","Drips"]') + line("Gate", "Sticks", created_at=MARCH.timestamp()))
    memory.sources().sync()
    assert (named(memory, "Drips").created_at > roof.updated_at, named(memory, "Sticks").created_at) == (
        True,
        MARCH,
    )


@pytest.mark.parametrize("folder", ["", ".npm/_npx/1/node_modules/server/dist", ".config/mcp", "Library/mcp"])
def test_the_servers_one_file_for_all_projects_is_global(memory, home, folder):
    memory.sources().add(write(home / folder / "memory.jsonl", SHED))
    assert [(record.scope, record.namespace) for record in memory.list()] == [("user", "default")]


@pytest.mark.parametrize("linked", [True, False])
def test_memories_from_before_dates_were_read_stay_as_they_are(memory, store, tmp_path, monkeypatch, linked):
    said = line("Roof", "Tiles are of red clay", "Is old", createdAt=MARCH.isoformat()) + SHED
    file = write(tmp_path / "shop/memory.jsonl", said)
    take = memory.sources().add if linked else memory.import_files
    again = memory.sources().sync if linked else lambda: memory.import_files(file)
    with monkeypatch.context() as earlier:
        earlier.setattr(mcp_memory, "_project", lambda given: None)
        earlier.setattr(mcp_memory, "_stated_dates", lambda entity: {"date_estimated": False})
        take(file)
    before = memory.list(state="all")
    sql(store.path, "UPDATE sources SET stamp = 'unread' WHERE stamp IS NOT NULL")
    again()
    assert [(record.id, record.revision) for record in memory.list(state="all")] == [
        (old.id, 1) for old in before
    ]
    relation = '{"type":"relation","from":"Shed","to":"Roof","relationType":"is under"}'
    write(file, said.replace("red clay", "brown clay") + relation)
    again()
    assert (len(memory.list(state="all")), named(memory, "Tiles").revision) == (3, 2)
