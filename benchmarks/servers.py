"""python -m benchmarks.servers --model DIR --peer PYTHON --peer-model DIR

Times both servers beside the HTTP API of mcp-memory-service.
PYTHON has mcp-memory-service[sqlite] installed, and its model folder holds model.onnx and tokenizer.json.
Every client waits for each reply before it sends the next request.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx

import memgui
from benchmarks import data, timing
from memgui import meaning
from memgui.model import CLI_USER
from memgui.store import config
from memgui.store.opening import open_store
from tests.servers.clients import http_server, mcp_agent

_ROUNDS = 5
_PER_ROUND = 20
_PEER_SETTINGS = {
    "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
    "MCP_MEMORY_USE_ONNX": "1",
    "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
    "MCP_QUALITY_AI_PROVIDER": "none",
    "MCP_ALLOW_ANONYMOUS_ACCESS": "true",
    "MCP_HTTP_HOST": "127.0.0.1",
    "MCP_MDNS_ENABLED": "false",
    "ORT_DISABLE_TELEMETRY": "1",
}


class Calls(NamedTuple):
    store: Callable[[str], object]
    search: Callable[[str], object]
    list: Callable[[str], object]


@contextmanager
def peer(python: Path, model: Path, home: Path) -> Iterator[Calls]:
    shutil.copytree(model, home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx", dirs_exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = _PEER_SETTINGS | {"HOME": str(home), "MCP_MEMORY_BASE_DIR": str(home), "PATH": os.defpath}
    command = [python, "-m", "uvicorn", "mcp_memory_service.web.app:app", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--log-level", "error"]
    with (
        subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):

        def store(text: str) -> None:
            reply = http.post("/api/memories", json={"content": text, "conversation_id": "c"}).json()
            assert reply["success"], "the peer refused a memory"

        try:
            while True:
                try:
                    http.get("/api/health")
                    break
                except httpx.ConnectError:
                    if process.poll() is not None:
                        sys.exit("The peer did not start.")
                    time.sleep(0.2)
            yield Calls(
                store,
                lambda query: http.post("/api/search", json={"query": query, "n_results": 10}).json()[
                    "results"
                ],
                lambda _: http.get("/api/memories?page=1&page_size=100").json()["memories"],
            )
        finally:
            process.terminate()


@contextmanager
def over_http(path: Path) -> Iterator[Calls]:
    with http_server(path) as http:

        def store(text: str) -> object:
            block = {"modality": "text", "format": "text/plain", "data": list(text.encode())}
            return http.post("/v1/encode", json={"content": {"blocks": [block]}}).json()["record_id"]

        yield Calls(
            store,
            lambda query: http.post("/v1/recall/query", json={"cue": {"text": query}}).json()["memories"],
            lambda _: http.get("/api/v1/memory?limit=100").json()["memories"],
        )


@contextmanager
def over_mcp(path: Path) -> Iterator[Calls]:
    with mcp_agent(path) as agent:
        yield Calls(
            lambda text: agent("remember", text=text),
            lambda query: agent("search", query=query),
            lambda _: agent("search", limit=100),
        )


def prepared(path: Path, texts: list[str], model: Path) -> Path:
    lines = path.with_suffix(".jsonl")
    lines.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    with open_store(path, CLI_USER) as store:
        memgui.Memory(store).import_files(lines)
        meaning.index(store, model)
        config.save(store, dict.fromkeys(("tick", "consolidate", "dream"), 0))
    return path


def until_embedded(path: Path) -> None:
    with open_store(path, CLI_USER) as store:
        while True:
            with store.read() as tx:
                if not meaning.state(tx).waiting:
                    return
            time.sleep(0.005)


def main(arguments: argparse.Namespace, folder: Path) -> None:
    size, more = arguments.size, _ROUNDS * _PER_ROUND
    lines = arguments.texts or data.write_records(folder / "texts.jsonl", 2 * size, 1)
    texts = [json.loads(line)["text"] for line in lines.read_text(encoding="utf-8").splitlines()]
    texts = list({text.strip().lower(): text for text in texts}.values())
    if len(texts) < size + more + _ROUNDS:
        sys.exit(f"That takes {size + more + _ROUNDS:,} different texts, and there are {len(texts):,}.")
    questions = (
        arguments.queries.read_text(encoding="utf-8").splitlines() if arguments.queries else data.queries(1)
    )
    paths = {"HTTP": prepared(folder / "http.db", texts[:size], arguments.model)}
    paths["MCP"] = shutil.copy(paths["HTTP"], folder / "mcp.db")
    with ExitStack() as stack:
        starting = partial(peer, arguments.peer, arguments.peer_model)
        filled = arguments.peer_home or folder / "filled"
        if not filled.exists():
            with starting(folder / "filling") as calls:
                for text in texts[:size]:
                    calls.store(text)
            shutil.move(folder / "filling", filled)
        servers = {"peer": stack.enter_context(starting(shutil.copytree(filled, folder / "peer")))}
        servers["HTTP"] = stack.enter_context(over_http(paths["HTTP"]))
        servers["MCP"] = stack.enter_context(over_mcp(paths["MCP"]))
        taken: dict[tuple[str, str], list[float]] = {}
        for calls in servers.values():
            assert calls.search(texts[0])  # loads the model
        # In turns, so that a busy moment slows all three alike.
        for turn in range(_ROUNDS):
            new = texts[size + turn * _PER_ROUND :][:_PER_ROUND]
            asked = [questions[(turn * _PER_ROUND + index) % len(questions)] for index in range(_PER_ROUND)]
            for name, calls in servers.items():
                for work, given in (("search", asked), ("list", asked), ("store", new)):
                    call = getattr(calls, work)
                    taken.setdefault((name, work), []).extend(
                        timing.seconds(partial(call, one)) for one in given
                    )
                if name in paths:
                    until_embedded(paths[name])
                    calls.store(texts[size + more + turn])
                    taken.setdefault((name, "lag"), []).append(
                        timing.seconds(partial(until_embedded, paths[name]))
                    )
    print("| Work | Records | memgui | mcp-memory-service | Times as fast |\n|---|--:|--:|--:|--:|")
    for name in paths:
        for work, title in (("store", "Store"), ("search", "Search"), ("list", "List 100")):
            ours, theirs = median(taken[name, work]), median(taken["peer", work])
            both = f"{timing.duration(ours)} | {timing.duration(theirs)}"
            print(f"| {title} over {name} | {size:,} | {both} | {theirs / ours:.1f} |")
        timing.report(f"From the reply until embedded, over {name}", size, median(taken[name, "lag"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--model", "--peer", "--peer-model"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--peer-home", type=Path, help="keeps the filled peer for runs with the same texts")
    parser.add_argument("--size", type=int, default=5000)
    parser.add_argument("--texts", type=Path, help="JSON Lines with a text each; else made-up ones")
    parser.add_argument("--queries", type=Path, help="one a line; else made-up ones")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args(), Path(temporary))
