"""Files with a stray byte, in Windows-1252, and in encodings that memgui does not read."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgui.errors import InvalidInputError
from memgui.formats import text
from memgui.sources.sync import reading
from tests.sources.writeback.test_write_back import named
from tests.support import files_holding, sql, texts

SOUND = (
    "# Équipe\n\n- Réunion le jeudi → salle 2\n- 北京的服务器在周一重启\n- Le serveur est déjà là\n".encode()
)
ODD = b"- La cl\xe9 est \x96 dit-on \x96 chez Zo\xeb\n"
SAID = [
    "Réunion le jeudi → salle 2",
    "北京的服务器在周一重启",
    "Le serveur est déjà là",
    "La clé est – dit-on – chez Zoë",
]
FOREIGN = {
    "gbk": "测试服务器的端口是五千",
    "shift_jis": "デプロイは火曜日です",
    "cp1251": "Сервер работает ночью",
}


def put(file, data):
    file.write_bytes(data)
    return file


def written(memory, file):
    assert [draft.stuck for draft in memory.sources().write_back()] == [[]]
    return file.read_bytes()


@given(
    st.lists(
        st.sampled_from([*SOUND.splitlines(True), ODD, b"\x81", b"\xe2\x80", b"\r", b"\xef\xbb\xbf", b" "])
    )
)
def test_whatever_is_read_is_written_as_the_same_bytes(pieces):
    try:
        said, encoding = text.decode(data := b"".join(pieces))
    except InvalidInputError:
        return
    assert text.encode(said.encode().decode(), encoding) == data


def test_the_odd_line_keeps_its_bytes_through_edits_undo_and_put_back(memory, store, tmp_path):
    memory.sources().add(file := put(tmp_path / "notes.md", SOUND + ODD))
    assert sorted(texts(memory.list())) == sorted(SAID)
    memory.edit(named(memory, "Réunion").id, text="Réunion à midi")
    edited = SOUND.replace("le jeudi → salle 2".encode(), "à midi".encode())
    assert written(memory, file) == edited + ODD
    memory.undo()
    assert written(memory, file) == SOUND + ODD
    memory.archive(named(memory, "La clé").id)
    assert written(memory, file) == SOUND
    memory.undo()
    assert written(memory, file) == SOUND + ODD
    memory.edit(named(memory, "La clé").id, text="La clé est perdue")
    assert written(memory, file) == SOUND + "- La clé est perdue\n".encode()
    memory.undo()
    assert written(memory, file) == SOUND + ODD
    file.write_bytes(b"")
    memory.sources().put_back(file)
    assert (file.read_bytes(), store.is_sound()) == (SOUND + ODD, True)


def test_the_odd_line_is_named_until_it_is_mended(memory, tmp_path):
    memory.sources().add(file := put(tmp_path / "notes.md", SOUND + ODD))
    assert (
        memory.sources().list()[0].unreadable[str(file)].startswith("line 6: it has bytes that are not UTF-8")
    )
    mended = SOUND + f"- {SAID[-1]}\n".encode()
    file.write_bytes(mended)
    assert (memory.sources().sync()[0].unreadable, named(memory, "La clé").revision) == ({}, 1)
    file.unlink()
    memory.sources().put_back(file)
    assert file.read_bytes() == mended


def test_a_line_that_reads_like_the_odd_one_never_gets_its_bytes():
    twin = f"- {SAID[-1]}\n"
    said, encoding = text.decode(ODD + twin.encode())
    assert (said, text.encode(twin, encoding)) == (twin * 2, twin.encode())


def test_forgetting_the_odd_line_reaches_the_versions(memory, store, tmp_path):
    memory.sources().add(file := put(tmp_path / "notes.md", SOUND + ODD))
    memory.forget(named(memory, "La clé").id, confirm=True)
    assert (files_holding(store.path.parent, "dit-on"), written(memory, file)) == ([], SOUND)


def test_windows_1252_stays_windows_1252(memory, tmp_path):
    said = "- «\xa0Le café est fermé\xa0»\n- Grüße aus Köln – „groß“\n"
    memory.sources().add(file := put(tmp_path / "notes.md", said.encode("cp1252")))
    memory.edit(named(memory, "Grüße").id, text="Grüße aus Zürich")
    assert written(memory, file) == said.replace("Köln – „groß“", "Zürich").encode("cp1252")
    assert memory.sources().list()[0].unreadable == {}


SHAPES = {
    "notes.md": "- {}\n- {}\n",
    "rows.csv": "text,topic\n{},a\n{},b\n",
    "rows.jsonl": '{{"text": "{}"}}\n{{"text": "{}"}}\n',
    "memory.jsonl": '{{"type":"entity","name":"a","entityType":"b","observations":["{}"]}}\n' * 2,
}


@pytest.mark.parametrize("name", SHAPES)
def test_an_import_reads_the_sound_lines_and_names_the_odd_one(memory, tmp_path, name):
    data = SHAPES[name].format(SAID[0], "La clX est ici").encode().replace(b"X", b"\xe9")
    done = memory.import_files(put(tmp_path / name, data))
    assert [skip.where for skip in done.skipped] == [f"{name}, line {len(data.splitlines())}"]
    assert set(texts(memory.list())) - {"La clé est ici"} == {SAID[0]}


@pytest.mark.parametrize("encoding", FOREIGN)
def test_another_script_is_refused_and_never_read_as_gibberish(memory, tmp_path, encoding):
    for name, shape in SHAPES.items():
        file = put(tmp_path / name, shape.format(FOREIGN[encoding], "Use pnpm").encode(encoding))
        with pytest.raises(InvalidInputError, match="not text in UTF-8"):
            memory.import_files(file)
    for name in ("notes.md", "memory.jsonl"):
        with pytest.raises(InvalidInputError, match="not text in UTF-8"):
            memory.sources().add(tmp_path / name)
    assert memory.list() == []


def test_a_passphrase_reads_as_it_always_has(tmp_path):
    data = FOREIGN["cp1251"].encode("cp1251")
    assert text.read_passphrase(put(tmp_path / "key", data + b"\r\n")) == data.decode("cp1252")


def test_a_file_that_was_linked_garbled_heals_and_loses_nothing(memory, store, tmp_path, monkeypatch):
    data = SOUND.replace("北京的服务器在周一重启".encode(), "Привет, мир".encode()) + ODD
    with monkeypatch.context() as earlier:
        earlier.setattr(reading.text, "decode", lambda data: (data.decode("cp1252"), "cp1252"))
        memory.sources().add(file := put(tmp_path / "notes.md", data))
    garbled = sorted(memory.list(), key=lambda record: record.source.line)
    memory.edit(garbled[1].id, secrecy="secret", tags=["kept"])
    sql(store.path, "UPDATE sources SET stamp = 'unread'")
    assert memory.sources().sync()[0].state == "in step"
    healed = [memory.show(record.id) for record in garbled]
    assert texts(healed) == [SAID[0], "Привет, мир", *SAID[2:]]
    assert (healed[1].secrecy, healed[1].topic, len(memory.list(state="all"))) == ("secret", "Équipe", 4)
    assert (file.read_bytes(), memory.sources().list()[0].unwritten) == (data, 0)
    first = memory.sources().versions(file)[-1].version.id
    assert memory.sources().put_back(file, first)[0].files == []


def test_a_memory_that_was_forgotten_garbled_does_not_come_back(memory, store, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(reading.text, "decode", lambda data: (data.decode("cp1252"), "cp1252"))
        memory.sources().add(put(tmp_path / "notes.md", "- Le serveur est déjà là\n".encode() + ODD))
        memory.forget(named(memory, "Le serveur").id, confirm=True)
    sql(store.path, "UPDATE sources SET stamp = 'unread'")
    memory.sources().sync()
    assert (texts(memory.list(state="all")), files_holding(store.path.parent, "serveur")) == (SAID[-1:], [])


@pytest.mark.parametrize("start", [b"", "\ufeff".encode() + ODD, "- └ is a corner\n".encode() + ODD])
def test_a_stray_byte_does_not_decide_how_new_text_is_written(memory, tmp_path, start):
    data = start + b"- Use pnpm\n- It\x92s fine\n"
    memory.sources().add(file := put(tmp_path / "notes.md", data))
    assert "not UTF-8" in memory.sources().list()[0].unreadable[str(file)]
    memory.edit(named(memory, "Use").id, text="Déploie → lundi")
    assert written(memory, file) == data.replace(b"Use pnpm", "Déploie → lundi".encode())


@pytest.mark.parametrize("bad", [b"\0" * 30, b'{"name":"\xf0\x9f\x8e', b'{"name":"\xe2\x80'])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_damaged_line_of_a_graph_is_named_and_keeps_its_bytes(memory, store, tmp_path, bad, position):
    lines = (
        SHAPES["memory.jsonl"].replace('"a"', '"c"', 1).format("Use pnpm", "Be brief").encode().splitlines()
    )
    lines.insert(position, bad)
    memory.sources().add(file := put(tmp_path / "memory.jsonl", data := b"\n".join(lines)))
    assert memory.sources().list()[0].unreadable[str(file)].startswith(f"line {position + 1}:")
    memory.edit(named(memory, "Use").id, text="Déploie")
    assert written(memory, file) == data.replace(b"Use pnpm", "Déploie".encode())
    memory.forget(named(memory, "Be brief").id, confirm=True)
    assert (files_holding(store.path.parent, "Be brief"), store.is_sound()) == ([], True)


def test_a_windows_file_with_one_accent_is_written_back_in_one_encoding(memory, tmp_path):
    memory.sources().add(file := put(tmp_path / "notes.md", "- Use pnpm\n- Nur für Tests\n".encode("cp1252")))
    memory.edit(named(memory, "Use").id, text="Größe prüfen")
    assert written(memory, file) == "- Größe prüfen\n- Nur für Tests\n".encode("cp1252")
