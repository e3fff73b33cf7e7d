"""The small operations, through the Python API, the command line, MCP and HTTP."""

import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import memgui
from benchmarks import bare, data
from benchmarks.timing import arguments, each, report, seconds
from memgui.model import CLI_USER
from memgui.store import config
from memgui.store.database import Store
from memgui.store.opening import open_store
from tests.servers.clients import http_server, mcp_agent

Calls = dict[str, Callable[[str], object]]
"""By operation. Each takes a text, a query or an id."""

_TIMES = 15
_TIMES_FOR_A_COMMAND = 5


def python(*given: object) -> None:
    subprocess.run([sys.executable, *map(str, given)], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def api(path: Path) -> Iterator[Calls]:
    with memgui.open(path, actor="user") as memory:
        yield {
            "Remember": memory.remember,
            "Edit": lambda one: memory.edit(one, text="Another wording"),
            "Undo": lambda _: memory.undo(),
            "Approve": memory.approve,
            "Show": memory.show,
            "Search": memory.search,
            "List": lambda _: memory.list(20),
            "Count": lambda _: memory.stats(),
        }


@contextmanager
def cli(path: Path) -> Iterator[Calls]:
    command = partial(python, "-m", "memgui", "--store", path)
    yield {
        "Remember": partial(command, "add"),
        "Edit": lambda one: command("edit", one[-8:], "--text", "Another wording"),
        "Undo": lambda _: command("undo"),
        "Approve": lambda one: command("approve", one[-8:]),
        "Show": lambda one: command("show", one[-8:]),
        "Search": partial(command, "search"),
        "List": lambda _: command("list", "--limit", 20),
        "Count": lambda _: command("stats"),
    }


@contextmanager
def mcp(path: Path) -> Iterator[Calls]:
    with mcp_agent(path) as agent:
        yield {
            "Remember": lambda text: agent("remember", text=text),
            "Edit": lambda one: agent("update", id=one, text="Another wording"),
            "Approve": lambda one: agent("review", action="accept", proposal_id=one),
            "Show": lambda one: agent("get", id=one),
            "Search": lambda query: agent("search", query=query, limit=10),
            "List": lambda _: agent("search", limit=20),
            "Count": lambda _: agent("status"),
        }


@contextmanager
def http(path: Path) -> Iterator[Calls]:
    def content(text: str) -> dict[str, object]:
        return {
            "content": {"blocks": [{"modality": "text", "format": "text/plain", "data": [*text.encode()]}]}
        }

    with http_server(path) as client:

        def ask(method: str, route: str, body: object = None) -> None:
            client.request(method, route, json=body).raise_for_status()

        yield {
            "Remember": lambda text: ask("POST", "/v1/encode", content(text)),
            "Edit": lambda one: ask(
                "PATCH", f"/v1/encode/{one}", {"record_id": one} | content("Another wording")
            ),
            "Show": lambda one: ask("GET", f"/v1/introspect/record/{one}"),
            "Search": lambda query: ask("POST", "/v1/recall/query", {"cue": {"text": query}}),
            "List": lambda _: ask("GET", "/api/v1/memory?limit=20"),
            "Count": lambda _: ask("GET", "/v1/introspect/stats"),
        }


def proposed_merges(store: Store, texts: list[str]) -> list[str]:
    """The ids of new proposals, each to merge two copies."""
    for text in texts * 2:
        memgui.Memory(store).remember(text, origin="agent")
    found = memgui.Memory(store).consolidate("incremental")
    return [one.id for one in found if one.kind == "duplicate" and one.text in texts]


def main(path: Path, size: int, seed: int) -> None:
    report("`memgui --help`", size, seconds(partial(python, "-m", "memgui", "--help"), 5))
    texts = data.texts(seed, random.Random(seed + 4))
    with open_store(path, CLI_USER) as store, closing(bare.Notes(bare.beside(path))) as notes:
        config.save(store, {"agents_may_approve": True})
        merges = iter(proposed_merges(store, list(islice(texts, 3 * _TIMES + _TIMES_FOR_A_COMMAND))))
        ids = (one.id for one in memgui.Memory(store).list(4 * _TIMES, kind="decision"))
        for name, interface in {"API": api, "CLI": cli, "MCP": mcp, "HTTP": http}.items():
            count = _TIMES_FOR_A_COMMAND if name == "CLI" else _TIMES
            given = {
                "Remember": islice(texts, count),
                "Approve": islice(merges, count),
                "Search": data.queries(seed, count),
            }
            own = list(islice(ids, count))
            with interface(path) as calls:
                for work, call in calls.items():
                    inputs = list(given.get(work, own))
                    plain = (
                        notes.calls[work] if name != "CLI" else lambda _: python("-c", "import sqlalchemy")
                    )
                    report(f"{name}: {work}", size, each(call, inputs), each(plain, inputs))


if __name__ == "__main__":
    main(*arguments())
