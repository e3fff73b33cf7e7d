import pytest

from memgui import meaning
from memgui.access import agent_writes
from memgui.errors import HeldError
from memgui.memories import editing
from memgui.proposals.consolidate import consolidate
from memgui.store import config
from memgui.util import credentials
from tests.support import files_holding, sql, texts, write, write_jsonl

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "qZ7x" * 9
PRIVATE = (
    "-----BEGIN RSA PRIVATE"
    + " KEY-----\nMIIEowIBAAKCAQEAqzjxkvbwpfqzjxkvbwpf\nAAAB\n-----END RSA PRIVATE"
    + " KEY-----"
)


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("CI uses ", TOKEN, " for releases"),
        ("key ", "AKIA" + "QZ7XQZ7XQZ7XQZ7X", "."),
        ("use ", "sk-ant-" + "api03-qZ7xqZ7xqZ7xqZ7xqZ7x", ""),
        ("bot: ", "xoxb" + "-1234567890-1234567890-qZ7xqZ7xqZ7xqZ7xqZ7x", ""),
        ("postgres://app:", "s3cr3tpw", "@db/shop"),
        ("The password for the staging database is ", "tulip-4471", "."),
        ("redis://:", "r3d1sPw77", "@cache:6379"),
        ("postgres://postgres:", "postgres", "@localhost/app"),
        ("Authorization: Bearer ", "9f8e7d6c5b4a39281706f5e4d3c2b1a0ffee", ""),
        ("curl -u bob:", "Pa55w0rdzz", " localhost"),
        ("mysql -u root -p", "S3cr3tPw99", " shop"),
        ("| password | ", "Xk29$mmq1", " |"),
        ("DB_PASSWORD=", "hunter2zz", ""),
        ('password: "', "correcthorse", '"'),
        ("deploy key:\n", PRIVATE, "\nRotate it yearly."),
    ],
)
def test_the_whole_secret_is_found_and_nothing_else(before, secret, after):
    assert [one.value for one in credentials.find(before + secret + after)] == [secret]
    assert credentials.masked(before + secret + after) == f"{before}••••••••{after}"


@pytest.mark.parametrize(
    "text",
    [
        "The password is stored in Vault",
        "password: ${DB_PASSWORD}",
        "Set the API key: `STRIPE_API_KEY`",
        "The token is 256-bit",
        "The password is SHA256-hashed",
        "The secret is base64-encoded.",
        "secret: my-k8s-secret-name",
        "| password | varchar(255) |",
        "Log in with mysql -u root -p shop",
        "postgres://user:password@localhost/db",
        "Commit 3f786850e387550fdab836ed7e6dc881de23001b fixed it",
        "The secret is in config/secrets2.yaml",
        "Write to ops@example.com or call +1 415 555 0100",
    ],
)
def test_talk_of_secrets_is_no_secret(text):
    assert credentials.find(text) == []


def test_personal_data_counts_only_when_switched_on(memory, store):
    memory.remember(
        "Reach me at ops@example.com, +1 415 555 0100; card 4111 1111 1111 1111, order 4111111111111112, a@2x.png"
    )
    assert memory.consolidate() == []
    config.save(store, {"review.personal_data": "true"})
    assert len(consolidate(store, "incremental").proposals) == 3


def test_a_secret_is_masked_approved_alone_and_erased_everywhere(memory, store, model, tmp_path):
    meaning.index(store, model)
    lines = [
        f"CI uses {TOKEN} for releases",
        f"CI uses {TOKEN} for releases",
        {"type": "journal", "text": f"my token: {TOKEN} ok"},
    ]
    memory.import_files(file := write_jsonl(tmp_path / "a.jsonl", lines))
    old = memory.remember(f"was {TOKEN}", topic=TOKEN, metadata={"key": TOKEN})
    editing.edit(store, old.id, {"text": "clean now", "topic": "", "metadata": {}}, reason=f"removed {TOKEN}")
    memory.remember("twin"), memory.remember("twin")
    backup = memory.backup(tmp_path / "backups", "passphrase")
    secret, twin = consolidate(store).proposals
    assert (secret.kind, secret.text, TOKEN in repr(secret)) == (
        "secret",
        "CI uses •••••••• for releases",
        False,
    )
    assert "2 memories and 1 old revision and 1 journal entry" in secret.reason
    memory.approve(secret.id, twin.id)
    assert consolidate(store, approve=True).approved == 0

    assert memory.approve(secret.id).step is None
    assert files_holding(store.path.parent, TOKEN[4:20]) == []
    assert texts(memory.search("releases", limit=2)) == ["CI uses [forgotten] for releases"] * 2
    assert (texts(memory.journal()), memory.history(old.id)[0].after.text) == (
        ["my token: [forgotten] ok"],
        "was [forgotten]",
    )
    assert sql(store.path, "PRAGMA integrity_check") == [("ok",)]
    memory.import_files(file, write_jsonl(tmp_path / "b.jsonl", lines[:1]))
    memory.restore(backup, "passphrase", confirm=True)
    assert (files_holding(store.path.parent, TOKEN[4:20]), len(memory.list())) == ([], 5)


def test_two_secrets_in_one_memory_are_two_proposals(memory):
    memory.remember(f"{TOKEN} and password: hunter2zz")
    for proposal in memory.consolidate():
        memory.approve(proposal.id)
    assert (texts(memory.list()), memory.consolidate()) == (["[forgotten] and password: [forgotten]"], [])


def test_a_hold_stops_it_and_a_rejection_is_remembered(memory):
    record = memory.remember(TOKEN)
    (proposal,) = memory.consolidate()
    memory.hold(record.id)
    with pytest.raises(HeldError):
        memory.approve(proposal.id)
    memory.reject(proposal.id)
    assert (memory.consolidate(), memory.show(record.id).text) == ([], TOKEN)


def test_a_password_that_is_also_a_word_goes_only_where_it_is_a_password(memory):
    memory.remember("postgres://postgres:postgres@localhost/app", topic="postgres")
    other = memory.remember("We use postgres 16; see /etc/postgresql", topic="postgres", tags=["postgres"])
    (proposal,) = memory.consolidate()
    memory.approve(proposal.id)
    changed = memory.show(proposal.record_ids[0])
    assert (changed.text, changed.topic) == ("postgres://postgres:[forgotten]@localhost/app", "postgres")
    assert (memory.show(other.id).revision, memory.show(other.id).text) == (1, other.text)


def test_the_proposal_lists_every_memory_that_approving_changes(memory, store, tmp_path):
    listed = [
        memory.remember("The password is tulip44"),
        memory.remember("Sign in with tulip44.", metadata={"note": "try\ntulip44"}),
    ]
    editing.attach(store, listed[0].id, [write(tmp_path / "login.txt", "tulip44")])
    memory.remember("The host is tulip4471")
    (proposal,) = memory.consolidate()
    assert set(proposal.record_ids) == {one.id for one in listed}
    assert "1 attached file" in memory.approve(proposal.id).message
    assert sorted(texts(memory.list())) == [
        "Sign in with [forgotten].",
        "The host is tulip4471",
        "The password is [forgotten]",
    ]
    assert memory.show(listed[1].id).metadata == {"note": "try\n[forgotten]"}


def test_a_sealed_entry_is_not_quoted(memory, tmp_path):
    entry = {"type": "journal", "visibility": "sealed", "text": "My diagnosis; the password is hunter2zz"}
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [entry]))
    assert texts(memory.consolidate()) == ["A secret in a hidden entry"]


def test_a_hold_does_not_hide_a_secret(memory):
    memory.hold(memory.remember(f"held {TOKEN}").id)
    (proposal,) = memory.consolidate()
    assert "legal hold" in proposal.reason


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ({"card": 4111111111111111, "n": 41}, {"card": "[forgotten]", "n": 41}),
        ({"note": "password: hunter2zz\nmore"}, {"note": "password: [forgotten]\nmore"}),
        ({"note": 'password: "correcthorse" ok'}, {"note": 'password: "[forgotten]" ok'}),
        ({"note": "password: hun\\ter2zz"}, {"note": "password: [forgotten]"}),
        ({"password": "postgres", "db": "postgres"}, {"password": "[forgotten]", "db": "postgres"}),
        ({"keys": [PRIVATE]}, {"keys": ["[forgotten]"]}),
    ],
)
def test_a_secret_in_metadata_goes_however_json_spells_it(memory, store, given, left):
    config.save(store, {"review.personal_data": True})
    record = memory.remember("note", metadata=given)
    agent_writes.journal(store, [{"text": "turn", "metadata": given}])
    (proposal,) = memory.consolidate()
    memory.approve(proposal.id)
    holders = [*(event.after for event in memory.history(record.id)), *memory.journal()]
    assert [one.metadata for one in holders] == [left] * 3
