"""Things that happen to a store's file, and processes that have less than they need."""

import sys

import pytest

from tests.support import THOROUGH, sql

PAGE = 4096
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
thorough = pytest.mark.skipif(not THOROUGH, reason="part of the long run")
_CONFINED = """
import ctypes, resource
from memgui.__main__ import main
from memgui.store import database
database.BUSY_SECONDS = 0.1
# Without its capabilities, root too is bound by a file's mode.
assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
for name, limit in {limits}.items():
    resource.setrlimit(getattr(resource, name), (limit, limit))
main()
"""


def confined(**limits):
    """Starts memgui with these resource limits, no privilege, and little patience for a lock."""
    return [sys.executable, "-B", "-c", _CONFINED.format(limits=limits)]


def overwrite(path, start, data):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def wipe(path, table):
    ((page,),) = sql(path, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
    overwrite(path, (page - 1) * PAGE, b"\xff" * PAGE)
