"""A throwaway store with a believable past, dated back from today. Everything in it is made up."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import yaml

from memgui.domain import fields
from memgui.model import WINDOW_USER, Actor, Create, Edit, Link, Record, Update
from memgui.proposals.consolidate import consolidate
from memgui.proposals.dream import dream
from memgui.store.database import Store
from memgui.store.records import usage
from memgui.store.records.steps import Intent, OpenStep
from memgui.util import times
from memgui.util.files import resource

_AGENTS = (Actor("claude-code", "api"), Actor("codex", "api"))
_OLDEST_DAYS = 330
# What a line may have besides a record's fields. Numbers are days ago; `was` is the text before `edited`.
_STORY = ("days", "was", "edited", "recalled", "hold", "archived", "name", "link")

Happening = tuple[datetime, Actor, str, Edit | str]
"""When, who, the step's label, and an edit or the id of a memory that is recalled."""


def fill(store: Store) -> None:
    script = yaml.load(
        resource("demo.yaml").read_text(encoding="utf-8"), getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    )
    sessions = script.pop("journal")
    chance, now = random.Random(7), times.now()
    happenings: list[Happening] = []
    named: dict[str, str] = {}
    for namespace, topics in script.items():
        for topic, lines in topics.items():
            for line in lines:
                place = {
                    "namespace": namespace,
                    "topic": topic,
                    "scope": "user" if namespace == "default" else "repository",
                }
                happenings += _life(place | _described(line), named, chance, now)
    with store.write() as tx:
        for at, actor, label, what in sorted(happenings, key=lambda happening: happening[0]):
            tx.now, tx.now_micros = at, times.to_micros(at)
            if isinstance(what, str):
                usage.reinforce(tx, [what], actor.name)
            else:
                step = OpenStep(store.acting_as(actor), tx, Intent(label))
                step.apply([what])
                step.close()
        step = OpenStep(store.acting_as(_AGENTS[0]), tx, Intent("Add to the journal"))
        step.apply(
            [entry for session, turns in sessions.items() for entry in _conversation(session, turns, now)]
        )
        step.close()
    consolidate(store)
    dream(store)


def _conversation(session: str, script: dict[str, Any], now: datetime) -> Iterator[Edit]:
    """A turn is "speaker | text", or "speaker sealed | text"."""
    for minute, turn in enumerate(script["turns"]):
        who, _, text = turn.partition(" | ")
        speaker, _, visibility = who.partition(" ")
        given = {"text": text, "speaker": speaker, "visibility": visibility, "session_id": session}
        yield fields.new_entry(
            fields.clean(given, fields.JOURNAL), now - timedelta(float(script["days"]), minutes=-2 * minute)
        )


def _described(line: str | dict[str, Any]) -> dict[str, Any]:
    """A line of the script is "kind | text", only the text, or a mapping."""
    if isinstance(line, dict):
        return line
    kind, bar, text = line.partition(" | ")
    return {"kind": kind, "text": text} if bar else {"text": line}


def _life(
    given: dict[str, Any], named: dict[str, str], chance: random.Random, now: datetime
) -> list[Happening]:
    extra = {key: given.pop(key) for key in _STORY if key in given}
    age = float(extra.get("days") or _OLDEST_DAYS * chance.random() ** 0.85 + 4)
    created_at, by_user = now - timedelta(age), given.get("kind") == "preference" or chance.random() < 0.2
    agent = chance.choice(_AGENTS)
    values: dict[str, Any] = fields.clean(given | {"text": extra.get("was", given["text"])}) | {
        "created_at": created_at
    }
    if "link" in extra:
        link_type, target = extra["link"].split()
        values["links"] = (Link(link_type, named[target]),)
    if values.get("kind") in ("progress", "procedure"):
        values.setdefault("layer", "episodic" if values["kind"] == "progress" else "procedural")
    values["text"] = values["text"].replace("LAST_SPRING", f"{now - timedelta(250):%Y-%m-%d}")
    record: Record = fields.new_record(values, "user" if by_user else "agent", now)
    named[extra.get("name", "")] = record.id

    life: list[Happening] = [(created_at, WINDOW_USER if by_user else agent, "Add a memory", Create(record))]
    if "was" in extra:
        life.append(
            (
                now - timedelta(float(extra.get("edited", age * 0.3))),
                agent,
                "Edit a memory",
                Update(record.id, {"text": given["text"]}),
            )
        )
    if "hold" in extra:
        held = Update(record.id, {"legal_hold": True}, reason=extra["hold"])
        life.append((now - timedelta(age * 0.2), WINDOW_USER, "Put 1 memory on legal hold", held))
    if "archived" in extra:
        archived = Update(record.id, {"archived_reason": "archived"}, reason=extra["archived"])
        life.append((now - timedelta(age * 0.4), WINDOW_USER, "Archive 1 memory", archived))
    uses = 0 if record.kind == "progress" or age < 5 else chance.choice((0, 0, 0, 1, 1, 2, 3, 5))
    recalled = [float(days) for days in extra.get("recalled", ())] or [
        age * chance.random() for _ in range(uses)
    ]
    return life + [(now - timedelta(days), agent, "", record.id) for days in recalled]
