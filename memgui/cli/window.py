"""The two commands that load Qt."""

import gc
from collections.abc import Iterable
from pathlib import Path

import click

from memgui.cli.base import PATH, LateChoice, Run, command, options


def _pages() -> Iterable[str]:
    from memgui.gui.pages.specs import PAGES

    return PAGES


_window_options = options(
    click.option(
        "--page",
        type=LateChoice(_pages),
        help="Without it, the page that was open last.",
    ),
    click.option(
        "--screenshot", type=PATH, metavar="FILE", help="Save the page once its data is shown, then quit."
    ),
)


def _open(run: Run, page: str | None, screenshot: Path | None, *, demo: bool) -> None:
    gc.disable()  # as the window has it, and its imports need no collecting either
    from memgui.gui.app import launch

    launch(run.given_store, page, screenshot, demo=demo)
    if screenshot:
        run.emit({"path": str(screenshot)}, f"Saved {screenshot}.")


@command("gui")
@_window_options
def gui(run: Run, page: str | None, screenshot: Path | None) -> None:
    """Open the window."""
    _open(run, page, screenshot, demo=False)


@command("demo")
@_window_options
def demo(run: Run, page: str | None, screenshot: Path | None) -> None:
    """Open the window on a throwaway store of made-up memories."""
    _open(run, page, screenshot, demo=True)
