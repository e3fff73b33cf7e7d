"""Where every way of starting memgui begins: `python -m`, the installed commands and the bundle."""

import io
import os
import sys

from memgui import cli


def main() -> None:
    _prepare_streams()
    cli.main()


def _prepare_streams() -> None:
    """A Windows program has no streams without a console, and pipes there default to an old code page."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
        elif sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


if __name__ == "__main__":
    main()
