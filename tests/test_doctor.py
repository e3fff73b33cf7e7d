from memgui.doctor import examine
from memgui.sources import linking
from memgui.sources.sync import syncing
from tests.support import posix_only, sql, write


def levels(store):
    return {one.name: one.level for one in examine(store).checks if one.level != "good"}


@posix_only
def test_it_says_what_is_left_to_do(memory, store, tmp_path):
    memory.remember("one")
    assert levels(store) == {"Backups": "warning"}
    backup = memory.backup(tmp_path / "backups", "passphrase")
    assert levels(store) == {}
    backup.unlink()
    store.path.chmod(0o644)
    assert (levels(store), examine(store).sound) == ({"Backups": "warning", "Privacy": "warning"}, True)


def test_it_finds_damage(memory, store):
    memory.remember("one")
    sql(store.path, "DELETE FROM fulltext WHERE rowid = 1")
    sql(store.path, "UPDATE records SET layer = 'attic'")
    assert levels(store).items() >= {"Store": "fault", "Index": "fault"}.items()
    assert not examine(store).sound


def test_it_names_a_source_that_is_offline(store, tmp_path):
    linking.add(store, [file := write(tmp_path / "shop" / "MEMORY.md", "- one\n")])
    assert "Sources" not in levels(store)
    file.unlink()
    syncing.sync(store)
    assert levels(store)["Sources"] == "warning"


def test_it_finds_one_flipped_bit_in_the_latest_backup(memory, store):
    backup = memory.backup(passphrase="passphrase")
    backup.write_bytes((whole := backup.read_bytes())[:-1] + bytes([whole[-1] ^ 1]))
    assert levels(store) == {"Backups": "warning"}


def test_each_source_has_a_line_of_its_own(store, tmp_path):
    linked = [write(tmp_path / name / "MEMORY.md", "- one\n") for name in ("shop", "blog")]
    linking.add(store, linked)
    for file in linked:
        file.unlink()
    syncing.sync(store)
    assert [line.count("MEMORY.md:") for line in examine(store).message.splitlines()][3:5] == [1, 1]
