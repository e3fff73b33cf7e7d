"""Every agent and every agent's format does what it declares, on its sample."""

from pathlib import Path

import pytest
from msgspec.structs import replace

import memgui
from memgui.errors import InvalidInputError
from memgui.formats.agents import AGENTS, FORMATS
from memgui.formats.agents.claude_projects import slug_of
from memgui.sources import discovery, linking
from memgui.sources.sync import reading
from tests.formats.agent_samples import AGENT_SAMPLES, FORMAT_SAMPLES, put
from tests.support import sql, texts


def test_every_sample_has_one_declaration():
    assert sorted(agent.name for agent in AGENTS) == sorted(AGENT_SAMPLES)
    assert FORMATS.keys() == FORMAT_SAMPLES.keys()
    assert all(FORMATS[form.name] is form for agent in AGENTS for form in agent.formats)


@pytest.mark.parametrize("moved", [False, True], ids=["usual", "moved"])
@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_each_agent_is_found_and_linked(memory, home, monkeypatch, agent, moved):
    sample, sources, home = AGENT_SAMPLES[agent.name], memory.sources(), home.resolve()
    for own in agent.homes:
        if moved and own.variable:
            monkeypatch.setenv(own.variable, str(home / "else/where"))
            assert own.path().is_relative_to(home / "else/where")

    def at(name):
        name = name.format(slug=slug_of(str(home)))
        for own in agent.homes:
            if f"{name}/".startswith(f"{own.usual}/"):
                return own.path().resolve() / name[len(own.usual) + 1 :]
        return home / name

    for name, content in sample.files.items():
        put(at(name), content)
    expected = {
        str(at(found.path)): (agent.name, found.format, found.project and str(home / found.project))
        for found in sample.found
    }
    discovered = sources.discover(*map(at, sample.chosen))
    assert {found.path: (found.agent, found.format, found.project) for found in discovered} == expected
    assert all(found.records and not found.problem for found in discovered)

    for found in discovered:  # named by hand, a file is the same source
        if Path(found.path).is_file():
            assert discovery.at(memory._store, Path(found.path)) == [replace(found, records=0)]

    linking.link_all(memory._store, discovered)
    linked = {source.path: source for source in sources.list()}
    for found in sample.found:
        source = linked[str(at(found.path))]
        assert [used.limit for used in source.budgets] == ([found.limit] if found.limit else [])
        assert source.usual_place is None or source.project
    for record in memory.list():
        if any(
            own.holds == "global files" and Path(record.source.path).parent == own.path()
            for own in agent.homes
        ):
            assert (record.scope, record.namespace) == ("user", "default")


@pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
def test_each_format_is_recognised_imported_and_followed(memory, home, tmp_path, form):
    name, content, said = FORMAT_SAMPLES[form.name]
    file = put(home / name, content)
    assert reading.format_of(file) is form
    assert reading.belongs(form, file, file)
    assert not reading.belongs(form, file.parent, file.parent / ".." / file.name)
    with memgui.open(tmp_path / "other.db") as other:
        other.import_files(file)
        imported = sorted(texts([*other.list(), *other.journal()]))
    assert said in imported
    if not form.linkable:
        with pytest.raises(InvalidInputError, match="import it"):
            memory.sources().add(file)
        return

    memory.sources().add(file)
    assert sorted(texts([*memory.list(), *memory.journal()])) == imported
    before = file.read_bytes()
    (record,) = (record for record in [*memory.list(), *memory.journal()] if record.text == said)
    if form.medium != "log":
        memory.edit(record.id, text="The kiln is cold")
        memory.sources().write_back()
    assert file.read_bytes() == (
        before.replace(said.encode(), b"The kiln is cold") if form.rewrite else before
    )
    assert (lock := form.lock(file)) is None or lock.exists()


def test_a_row_that_its_database_brings_back_is_active_again(memory, home):
    name, content, said = FORMAT_SAMPLES["lapis"]
    memory.sources().add(file := put(home / name, content))
    for deleted_at, active in (("'2026-02-02 03:04:05'", False), ("NULL", True)):
        sql(file, f"UPDATE observations SET deleted_at = {deleted_at} WHERE id = 2")
        memory.sources().sync()
        assert (said in texts(memory.list())) == active
