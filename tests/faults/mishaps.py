"""Things that happen to a store's file, and processes that have less than they need."""

from tests.support import sql

PAGE = 4096


def overwrite(path, start, data):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def wipe(path, table):
    ((page,),) = sql(path, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
    overwrite(path, (page - 1) * PAGE, b"\xff" * PAGE)
