"""Listening, and what every request goes through: host, origin, token, size and errors."""

import errno
import hmac
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
import msgspec
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import Receive, Scope, Send

from memgui import errors
from memgui.access import identity
from memgui.background.server_loop import ServerLoop, report_bug
from memgui.domain import masks
from memgui.domain.fields import MAX_NESTING
from memgui.model import Actor, new_id
from memgui.servers.http import encode, introspect, lifecycle, recall, retention
from memgui.servers.http.routing import ApiError, Call, Endpoint, Nothing, Problem, Routes, openapi
from memgui.store import config
from memgui.store.database import Store

HOST = "127.0.0.1"
MAX_BODY_BYTES = 64 << 20
# Decoded, a body of nothing but empty lists takes 25 times its size.
_MAX_PARTS = 4_000_000
OPERATOR = Actor("operator", "http")
_CODES: dict[type[Exception], tuple[int, str]] = {
    errors.NotFoundError: (404, "RECORD_NOT_FOUND"),
    errors.LimitError: (413, "CONTENT_TOO_LARGE"),
    errors.HeldError: (409, "LEGAL_HOLD"),
    errors.ConflictError: (409, "CONFLICT"),
    errors.StoreError: (500, "INTERNAL_ERROR"),
    errors.MemguiError: (400, "VALIDATION_ERROR"),
    OSError: (500, "INTERNAL_ERROR"),
}

routes = Routes([*encode.routes, *recall.routes, *lifecycle.routes, *introspect.routes, *retention.routes])


@routes.on("GET", "/openapi.json", public=True)
def description(call: Call, request: Nothing) -> dict[str, Any]:
    """This description."""
    return openapi(routes)


def _invalid(message: str) -> ApiError:
    return ApiError(400, "VALIDATION_ERROR", message)


def _as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if not isinstance(error, errors.MemguiError | OSError):
        return ApiError(500, "INTERNAL_ERROR", report_bug(error))
    status, code = next(found for kind, found in _CODES.items() if isinstance(error, kind))
    return ApiError(status, code, errors.explain(error))


def _decoded(endpoint: Endpoint, request: Request, body: bytearray) -> Any:
    if sum(map(body.count, b'[{"')) > _MAX_PARTS:
        raise _invalid(f"The body is over the limit of {_MAX_PARTS:,} brackets and quotes.")
    try:
        if endpoint.method == "GET":
            return msgspec.convert(dict(request.query_params), endpoint.request, strict=False)
        return msgspec.json.decode(body or b"{}", type=endpoint.request)
    except msgspec.DecodeError as error:
        raise _invalid(f"{error!s:.300}".replace("$.", "")) from None
    except UnicodeError:
        raise _invalid("The body is not UTF-8.") from None
    except RecursionError:
        raise _invalid(f"The body is over the limit of {MAX_NESTING} levels of nesting.") from None


async def _body(request: Request) -> bytearray:
    too_large = _invalid("The body is over the limit of 64 MiB.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return body


class _Application:
    def __init__(self, store: Store, port: int, background: ServerLoop) -> None:
        self._store, self._background = store, background
        self._hosts = {f"{name}{end}" for name in (HOST, "localhost") for end in ("", f":{port}")}
        self._origins = {f"http://{name}:{port}" for name in (HOST, "localhost")}
        self._routes = [(Route(one.path, self, methods=[one.method]), one) for one in routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, request_id = Request(scope, receive), new_id()
        headers = {"x-request-id": request_id}
        try:
            body = await self._answer(request, request_id, headers)
            status = 200 if body else 204
        except ClientDisconnect:
            return
        except Exception as error:
            failure = _as_api_error(error)
            problem = msgspec.structs.asdict(
                Problem(failure.code, masks.in_a_message(str(failure)), request_id)
            )
            if scope["path"].startswith("/api/"):  # ekkOS's name for the code
                problem["error"] = failure.code
            status, body = failure.status, msgspec.json.encode(problem)
            headers |= {"www-authenticate": "Bearer"} if status == 401 else {}
        await Response(body, status, headers, "application/json" if body else None)(scope, receive, send)

    def _find(self, request: Request) -> tuple[Endpoint, str]:
        wrong_method = False
        for route, endpoint in self._routes:
            match, found = route.matches(request.scope)
            if match == Match.FULL:
                return endpoint, found["path_params"].get("id", "")
            wrong_method |= match == Match.PARTIAL
        if wrong_method:
            raise ApiError(405, "METHOD_NOT_ALLOWED", f"This route does not take {request.method}.")
        raise ApiError(404, "NOT_FOUND", "There is no such route. /openapi.json lists them.")

    async def _answer(self, request: Request, request_id: str, headers: dict[str, str]) -> bytes:
        # A web page can reach 127.0.0.1 too, under its own name or from its own origin.
        if request.headers.get("host", "").lower() not in self._hosts:
            raise ApiError(403, "FORBIDDEN", f"The Host header must be {HOST} or localhost.")
        if not self._origins.issuperset(request.headers.getlist("origin")):
            raise ApiError(403, "FORBIDDEN", "Requests from web pages are refused.")
        endpoint, path_id = self._find(request)
        if not endpoint.public:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            # Read anew each time, so that renewing it takes effect at once. A read waits for no writer.
            wanted = identity.token(self._store).encode()
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode("latin-1"), wanted):
                raise ApiError(401, "UNAUTHORIZED", "Send the token as “Authorization: Bearer …”.")
        body = bytearray() if endpoint.method == "GET" else await _body(request)
        store = self._store.acting_as(Actor(OPERATOR.name, OPERATOR.tool, request_id))

        def handle() -> bytes:
            if not (endpoint.public or self._background.catch_up(transcripts=endpoint.reads_journal)):
                headers["x-memgui-stale"] = "true"
            reply = endpoint.handler(Call(store, path_id), _decoded(endpoint, request, body))
            return b"" if reply is None else msgspec.json.encode(reply)

        answer = await anyio.to_thread.run_sync(handle)
        if endpoint.method != "GET":
            self._background.written()
        return answer


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno else "it was refused"
        if error.errno == errno.EADDRINUSE:  # which strerror does not know on Windows
            cause = "it is already in use"
        raise errors.MemguiError(f"Port {port} cannot be opened: {cause}.") from None
    # Connections inherit this. Without it a reply's second packet waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    store: Store, port: int | None, announce: Callable[[str], None], *, with_parent: bool = False
) -> None:
    """Until a signal. `with_parent` is for a window's child, which leaves the jobs to it and ends with it."""
    store = store.acting_as(OPERATOR)
    identity.token(store)
    background = ServerLoop(store.acting_as(Actor("memgui", "schedule")), scheduled=not with_parent)
    with _listen(config.read(store).http.port if port is None else port) as listener, background:
        port = listener.getsockname()[1]
        application = _Application(store, port, background)
        server = uvicorn.Server(
            uvicorn.Config(application, lifespan="off", ws="none", log_level="error", proxy_headers=False)
        )

        def stop(*_: object) -> None:
            server.should_exit = True

        def stop_with_parent(pipe: int) -> None:
            while os.read(pipe, 1024):
                pass
            stop()

        if with_parent:
            # On Windows, loading numpy hangs while a thread reads standard input. So the pipe moves off it.
            pipe = os.dup(sys.stdin.fileno())
            with Path(os.devnull).open("rb") as nothing:
                os.dup2(nothing.fileno(), sys.stdin.fileno())
            threading.Thread(target=stop_with_parent, args=(pipe,), daemon=True).start()
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises them again once it has stopped
            signal.signal(number, stop)
        announce(f"http://{HOST}:{port}")
        server.run([listener])
