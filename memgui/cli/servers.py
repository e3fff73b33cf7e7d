"""The commands that serve agents."""

import click

from memgui.cli.base import Run, command


@command("mcp")
def mcp(run: Run) -> None:
    """Serve an agent over MCP, on standard input and output."""
    from memgui.access import identity
    from memgui.servers.mcp.server import serve

    serve(run.store_for(identity.client(None, "mcp")))


@command("serve")
@click.option("--port", type=click.IntRange(0, 65535), help="Else the http.port setting; 0 takes a free one.")
@click.option("--with-parent", is_flag=True, hidden=True, help="Stop when standard input closes.")
def serve(run: Run, port: int | None, with_parent: bool) -> None:
    """Serve the HTTP API on 127.0.0.1, and run the background jobs."""
    from memgui.servers.http import server

    def announce(url: str) -> None:
        run.emit({"url": url}, f"Serving {url}. `memgui token` prints the bearer token.")

    server.serve(run.store_for(server.OPERATOR), port, announce, with_parent=with_parent)


@command("token")
@click.option("--renew", is_flag=True, help="Replace it. The old one stops working at once.")
def token(run: Run, renew: bool) -> None:
    """Print the bearer token of the HTTP API."""
    from memgui.access import identity

    value = identity.token(run.store, renew=renew)
    run.emit({"token": value}, value)
