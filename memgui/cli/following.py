"""Before a command that only looks: reads what has changed in linked sources."""

import click

from memgui.cli.terminal import one_line
from memgui.errors import DamagedStoreError, MemguiError, explain
from memgui.store import links
from memgui.store.database import Store


def catch_up(store: Store) -> None:
    with store.read() as tx:
        if not links.every(tx):
            return
    from memgui.sources import staging, syncing

    try:
        staging.repair(store)
        syncing.sync(store)
    except DamagedStoreError:
        raise
    except (MemguiError, OSError) as error:  # a full disk must not stop anyone from looking
        click.echo(one_line(f"memgui: Linked sources are shown as last seen. {explain(error)}"), err=True)
