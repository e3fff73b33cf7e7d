from memgui.memories import editing
from tests.support import change, write_jsonl


def test_a_restore_keeps_the_higher_secrecy(memory, store, tmp_path):
    changes = {
        "hunter2": ("public", "secret"),
        "salary": ("public", "sensitive"),
        "opened since": ("secret", "public"),
        "was held": ("sensitive", "secret"),
    }
    ids = {text: memory.remember(text, secrecy=then).id for text, (then, _) in changes.items()}
    memory.hold(ids["was held"])
    old = memory.backup(passphrase="sesame")
    change(store, editing.releasing(None), memory.show(ids["was held"]))
    for text, (_, now) in changes.items():
        memory.edit(ids[text], text="edited", secrecy=now)
    memory.restore(old, "sesame", confirm=True)
    assert {one.text: (one.secrecy, one.legal_hold) for one in memory.list()} == {
        "hunter2": ("secret", False),
        "salary": ("sensitive", False),
        "opened since": ("secret", False),
        "was held": ("secret", True),
    }
    assert memory.export(tmp_path / "a.jsonl", "jsonl").left_out == 3


def test_a_restore_keeps_a_journal_entry_concealed(memory, other, tmp_path):
    turn = {"type": "journal", "text": "a turn", "id": "019c0000-0000-7000-8000-000000000001"}
    other.import_files(write_jsonl(tmp_path / "a.jsonl", [turn]))
    memory.import_files(
        write_jsonl(tmp_path / "b.jsonl", [turn | {"secrecy": "secret", "visibility": "sealed"}])
    )
    memory.restore(other.backup(passphrase="sesame"), "sesame", confirm=True)
    assert [(one.secrecy, one.visibility) for one in memory.journal()] == [("secret", "sealed")]
