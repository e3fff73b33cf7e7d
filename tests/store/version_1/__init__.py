"""A store and a backup as release 0.1.0 made them."""

import gzip
import json
import shutil
from pathlib import Path

from tests.store.version_1.make import HOME, NOTES, PASSPHRASE, TOKEN
from tests.support import sql, write

__all__ = ["BACKUP", "EXPECTED", "NOTES", "PASSPHRASE", "TOKEN", "unpack", "with_its_files"]

_HERE = Path(__file__).parent
BACKUP = _HERE / "backup.memgui"
EXPECTED = json.loads((_HERE / "expected.json").read_bytes())


def unpack(path):
    private = path.with_name(f"{path.name}-private")
    private.mkdir(parents=True)
    path.write_bytes(gzip.decompress((_HERE / "memory.db.gz").read_bytes()))
    shutil.copy(_HERE / "tombstones.json", private)
    return path


def with_its_files(path, home):
    """The store, as if it had been made in this home folder."""
    unpack(path)
    for name, text in EXPECTED["files"].items():
        write(home / name, text)
    (home / "shop/.git").mkdir()
    for table, column in (("sources", "path"), ("links", "path"), ("links", "project")):
        for (old,) in sql(path, f"SELECT {column} FROM {table}"):
            new = home / Path(old).relative_to(HOME)
            sql(path, f"UPDATE {table} SET {column} = '{new}' WHERE {column} = '{old}'")
    return path
