"""The MCP server, on standard input and output."""

import json
from functools import partial
from importlib.metadata import version
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from memgui.access import identity
from memgui.background.server_loop import ServerLoop, report_bug
from memgui.domain import masks
from memgui.errors import InvalidInputError, MemguiError, explain
from memgui.model import Actor
from memgui.servers.mcp.tools import TOOLS, replies
from memgui.servers.mcp.tools.base import Reply, Tool
from memgui.servers.mcp.tools.memories import Get
from memgui.sources.sync.catch_up import is_current
from memgui.store.database import Store

_INSTRUCTIONS = (
    "The user's long-term memory, shared with their other agents. Search it before you start a task, and "
    "remember what will matter later. The user sees every change, and reviews clean-ups."
)


def _plain(schema: Any, definitions: dict[str, Any]) -> Any:
    """A schema without references, titles and nulls: shorter, and some clients follow no reference."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    plain = {name: value for name, value in schema.items() if name != "title" and value not in (None, [])}
    if options := [_plain(part, definitions) for part in plain.pop("anyOf", ()) if part != {"type": "null"}]:
        plain |= options[0] if len(options) == 1 else {"anyOf": options}
    if "enum" in plain:
        plain["type"] = "string"
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {name: _plain(part, definitions) for name, part in plain["properties"].items()}
    return plain


def _described(name: str, tool: type[Tool]) -> types.Tool:
    (reference,), definitions = msgspec.json.schema_components([tool])
    schema = _plain(reference, definitions)
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    description = " ".join(schema.pop("description").split())
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


def _parsed(name: str, arguments: dict[str, Any]) -> Tool:
    if name not in TOOLS:
        raise InvalidInputError(f"There is no tool “{name:.60}”.")
    try:
        return msgspec.convert(arguments, TOOLS[name])
    except msgspec.ValidationError as error:
        takes = ", ".join(field.encode_name for field in msgspec.structs.fields(TOOLS[name]))
        hint = f". It takes: {takes}" if "unknown field" in str(error) and " at `" not in str(error) else ""
        raise InvalidInputError(f"{error!s:.300}{hint}".replace("$.", "")) from None


def _result(text: str, *, failed: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


def _not_json(error: Exception) -> types.JSONRPCError | None:
    """The SDK answers a malformed request, but says nothing to a line that is no JSON at all."""
    found = error.errors()[0] if isinstance(error, ValidationError) else None
    if found and found["type"] == "json_invalid" and found["input"].strip():
        try:
            json.loads(found["input"])
        except json.JSONDecodeError as cause:
            problem = types.ErrorData(code=types.PARSE_ERROR, message=f"Not JSON: {cause}")
            return types.JSONRPCError(jsonrpc="2.0", id=None, error=problem)
        except (ValueError, RecursionError):
            pass
    return None


def serve(store: Store) -> None:
    """Until the client closes its end."""
    background = ServerLoop(store, scheduled=False)

    def call(actor: Actor, request_id: str, name: str, arguments: dict[str, Any]) -> Reply:
        tool = _parsed(name, arguments)
        named = Actor(actor.name, actor.tool, request_id[:100])
        only_id = tool.id if isinstance(tool, Get) else None
        current = (only_id and is_current(store, only_id)) or background.catch_up()
        reply = replies.with_masks_counted(tool.run(store.acting_as(named)))
        if not tool.read_only:
            background.written()
        return reply if current else reply | {"stale": "A linked file has changes that are not read yet."}

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, tool) for name, tool in TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        actor = identity.client(client.client_info.name if client else None, "mcp")
        try:
            reply = await anyio.to_thread.run_sync(
                partial(call, actor, str(context.request_id), params.name, params.arguments or {})
            )
            return _result(msgspec.json.encode(reply).decode(), failed=False)
        except (MemguiError, OSError) as error:
            return _result(masks.in_a_message(explain(error)), failed=True)
        except Exception as error:
            return _result(report_bug(error), failed=True)

    async def run() -> None:
        server = Server(
            "memgui",
            version=version("memgui"),
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        passing, received = anyio.create_memory_object_stream[SessionMessage | Exception](1)
        async with stdio_server() as (reading, writing), anyio.create_task_group() as tasks:

            async def relay() -> None:
                async with reading, passing:
                    async for item in reading:
                        if isinstance(item, SessionMessage):
                            await passing.send(item)
                        elif reply := _not_json(item):
                            await writing.send(SessionMessage(reply))

            tasks.start_soon(relay)
            await server.run(received, writing, server.create_initialization_options())

    with background:
        anyio.run(run)
