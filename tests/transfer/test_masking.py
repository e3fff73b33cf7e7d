"""A credential is masked in every plain export, and its mask never takes its place on the way back."""

import json
import random
import re
import string
from itertools import count

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import memgui
from memgui.access import agent_writes, identity
from memgui.cli import root
from memgui.domain import masks
from memgui.errors import InvalidInputError
from memgui.masking.masker import Masker
from memgui.store.review.known_credentials import mark
from memgui.transfer.file_formats import FORMATS
from tests.support import fresh_store, texts, write


def token(seed):
    return "gh" + "p_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


TOKEN, OTHER, PASSWORD = token(1), token(2), "Xk29" + "fq7Lmz"
BOTH = f"Deploy with {TOKEN} from CI, and read with {OTHER} locally."


def exported(memory, folder, name, **options):
    """The file, and what it says. A CMA archive has texts as lists of bytes."""
    result = memory.export(file := folder / f"{name}{FORMATS[name].suffix}", name, overwrite=True, **options)
    said = file.read_text("utf-8")
    blocks = re.findall(r'"data":(\[[\d,]+\])', said)
    return result, file, said + "".join(bytes(json.loads(block)).decode() for block in blocks)


def shown(store, record):
    return Masker(store).record(record)


@pytest.mark.parametrize("name", FORMATS)
def test_every_plain_export_masks_every_field_unless_asked(memory, store, tmp_path, name):
    fields = {"title": f"On {token(3)}", "topic": token(4), "field": token(5), "tags": [token(6)]}
    record = memory.remember(f"The password is {PASSWORD}", metadata={"ci": [{"key": token(7)}]}, **fields)
    memory.edit(record.id, text=f"Log in with {PASSWORD}")
    memory.archive(memory.remember("Old").id, reason=f"It had {OTHER}")
    for _ in range(2):
        memory.remember(f"{'Some words. ' * 23}Deploy with {TOKEN}")
    agent_writes.journal(store, [{"text": f"Use {token(8)}"}])
    journal = FORMATS[name].holds_journal
    result, _, said = exported(memory, tmp_path, name, include_raw_journal=journal)
    assert ("ghp_" in said, PASSWORD in said, "[masked-" in said) == (False, False, True)
    assert result.masked == 7 + (journal or name == "audit")
    assert f"Masked {result.masked} credentials" in result.message
    assert ('"masked":6' in said) == (name in ("jsonl", "cma", "audit"))
    result, _, said = exported(memory, tmp_path, name, include=["secret"])
    assert (result.masked, TOKEN in said, PASSWORD in said) == (0, True, True)


def test_an_encrypted_export_is_whole(memory, tmp_path):
    memory.remember(BOTH)
    assert memory.export(tmp_path / "a.cma", "cma", passphrase="sesame").masked == 0
    with memgui.open(tmp_path / "other.db") as other:
        other.import_files(tmp_path / "a.cma", passphrase="sesame")
        assert texts(other.list()) == [BOTH]


@pytest.mark.parametrize("name", ["jsonl", "csv", "cma", "review", "markdown", "audit"])
def test_a_masked_record_changes_nothing_at_home_and_warns_elsewhere(memory, tmp_path, name):
    memory.remember(BOTH, topic=f"CI {token(3)}", tags=[token(4)], metadata={"password": PASSWORD})
    memory.remember("Tea is at four")
    before, (_, file, _) = memory.history(), exported(memory, tmp_path, name)
    for resolution in ("keep_newer", "keep_existing", "keep_imported"):
        for strategy in ("merge", "replace"):
            done = memory.import_files(file, conflict_resolution=resolution, strategy=strategy)
            assert (done.masked, done.updated, done.archived, done.skipped) == (0, 0, 0, [])
    assert memory.history(before[0].record_id) == before[:1]
    with memgui.open(tmp_path / "other.db", actor="user") as other:
        done = other.import_files(file)
        assert (done.masked, "masked in 1 new record" in done.warning) == (1, True)
        (copy,) = other.search("deploy")
        assert "masked" not in copy.metadata
        assert other.edit(copy.id, text=f"{copy.text} Daily.").text.count("[masked-") == 2


def test_a_whole_export_fills_the_masks_that_an_earlier_one_left(memory, tmp_path):
    memory.remember(BOTH)
    with memgui.open(tmp_path / "other.db") as other:
        other.import_files(exported(memory, tmp_path, "jsonl")[1])
        other.import_files(exported(memory, tmp_path, "cma", include=["secret"])[1])
        other.import_files(tmp_path / "jsonl.jsonl", conflict_resolution="keep_imported")
        assert texts(other.list()) == [BOTH]


@pytest.mark.parametrize("name", ["jsonl", "csv", "review"])
def test_an_edit_in_a_file_keeps_the_real_values(memory, tmp_path, name):
    record = memory.remember(f"{BOTH} {token(3)}: spare!{token(4)}")
    _, file, said = exported(memory, tmp_path, name)
    write(file, said.replace("from CI", "from the runner"))
    assert memory.import_files(file, conflict_resolution="keep_imported").updated == 1
    assert memory.show(record.id).text == record.text.replace("from CI", "from the runner")


@pytest.mark.parametrize("name", ["jsonl", "csv", "review"])
def test_an_old_mask_neither_replaces_nor_revives_a_credential(memory, tmp_path, name):
    record = memory.remember(f"Deploy with {TOKEN} from CI")
    _, file, said = exported(memory, tmp_path, name)
    rotated = memory.edit(record.id, text=f"Deploy with {OTHER} from CI").text
    assert memory.import_files(file, conflict_resolution="keep_imported").unchanged == 1
    write(file, said.replace("from CI", "by hand"))
    (skip,) = memory.import_files(file, conflict_resolution="keep_imported").skipped
    assert "stands for no credential" in skip.reason
    assert texts(memory.list()) == [rotated]


def test_a_review_line_without_its_seq_is_still_its_memory(memory, tmp_path):
    memory.remember(BOTH)
    _, file, said = exported(memory, tmp_path, "review")
    write(file, re.sub(r" \(fact, seq \d+\)|<!-- memgui lines.*", "", said, flags=re.DOTALL))
    assert memory.import_files(file).unchanged == 1
    assert texts(memory.list()) == [BOTH]


@settings(max_examples=12)
@given(st.lists(st.sampled_from([0, 1, 2, "and", "then\n\n", "`x`", "北京"]), min_size=1, max_size=6))
def test_masks_may_be_moved_repeated_and_dropped(parts):
    values = [TOKEN, OTHER, PASSWORD]
    with fresh_store() as (store, memory):
        record = memory.remember(f"{BOTH} The password is {PASSWORD}")
        standing = masks.MASK.findall(shown(store, record).text)
        edit, meant = (
            " ".join(own[part] if isinstance(part, int) else part for part in parts)
            for own in (standing, values)
        )
        edited = memory.edit(record.id, text=edit)
        assert (edited.text, shown(store, edited).text) == (meant, edit)


def test_what_would_lose_or_bare_a_credential_is_refused(memory, store):
    record = memory.remember("Connect to postgres://app:" + "postgres@db")
    foreign = masks.MASK.search(shown(store, memory.remember(BOTH)).text)[0]
    said = shown(store, record).text
    own = masks.MASK.search(said)[0]
    assert said == f"Connect to postgres://app:{own}@db"
    for text, why in (
        (said.replace(own, foreign) + " now", "stands for no credential"),
        (said.replace(own, "[masked]"), "was changed"),
        (said.replace(own, own[1:-2]), "was changed"),
        (f"Say {own}", "could not be masked again"),
    ):
        with pytest.raises(InvalidInputError, match=why):
            memory.edit(record.id, text=text)
    assert memory.show(record.id).revision == 1


def test_not_a_secret_lifts_one_mask_until_it_is_undone(memory, store):
    record = memory.remember(BOTH)
    first, _ = memory.consolidate()
    memory.reject(first.id)
    assert sorted(value in shown(store, record).text for value in (TOKEN, OTHER)) == [False, True]
    memory.undo()
    assert "ghp_" not in shown(store, record).text


def test_a_credential_with_the_same_mark_stays_masked(memory, store):
    twin = next(value for seed in count(9) if mark(value := token(seed)) == mark(TOKEN))
    record = memory.remember(f"Deploy with {TOKEN}")
    memory.reject(memory.consolidate()[0].id)
    for later in (memory.remember(f"{TOKEN} or {twin}"), memory.edit(record.id, text=f"{TOKEN} or {twin}")):
        assert masks.MASK.sub("*", shown(store, later).text) == f"{TOKEN} or *"
    memory.reject(*(proposal.id for proposal in memory.consolidate()))
    assert twin not in shown(store, later).text


def test_a_password_is_masked_where_its_proposal_finds_it_bare(memory, store):
    memory.remember(f"The password is {PASSWORD}")
    bare = memory.remember(f"Try {PASSWORD} first")
    memory.consolidate()
    said = shown(store, bare).text
    assert masks.MASK.sub("*", said) == "Try * first"
    assert memory.edit(bare.id, text=f"{said}!").text == f"Try {PASSWORD} first!"


def test_the_journal_command_masks_unless_asked(path, store):
    turns = (f"The password is {PASSWORD}", f"Logging in with {PASSWORD} now")
    agent_writes.journal(store, [{"text": text, "session_id": "s"} for text in turns])

    def run(*options):
        return CliRunner().invoke(root, ["--store", str(path), "journal", *options]).stdout

    assert [run(*given).count(PASSWORD) for given in ((), ("--json",), ("--reveal",))] == [0, 0, 2]
    assert "Masked 1 credential" in run()


@pytest.mark.parametrize("code", ["`{}`", "```{}```", "``{}``", "```\nexport TOKEN={}\n```"])
def test_no_summary_quotes_a_credential_in_backticks(memory, store, code):
    turns = (f"We always deploy billing with {code.format(TOKEN)} on the runner.", "Staging moves to Oslo.")
    agent_writes.journal(store.acting_as(identity.client("a", "mcp")), [{"text": text} for text in turns])
    (summary,) = memory.dream()
    assert ("Oslo" in summary.text, "ghp_" in f"{summary.text}{summary.changes}") == (True, False)
    memory.reject(memory.consolidate()[0].id)
    agent_writes.journal(store, [{"text": turns[0], "session_id": "later"}])
    assert any(TOKEN in proposal.text for proposal in memory.dream())


def test_a_mask_that_fits_two_credentials_is_refused(memory, store, monkeypatch):
    monkeypatch.setattr(masks, "mask", lambda key, credential: "[masked-00000000]")
    record = memory.remember(BOTH)
    with pytest.raises(InvalidInputError, match="same mask"):
        memory.edit(record.id, text=f"{shown(store, record).text} Daily.")


@pytest.mark.parametrize("end", ["", "\r\n-----END RSA PRIVATE KEY-----\r\nThat is all."])
def test_a_private_key_is_one_mask(memory, store, tmp_path, end):
    key = "-----BEGIN RSA " + f"PRIVATE KEY-----\r\nMII{TOKEN[4:]}{OTHER[4:24]}"
    record = memory.remember(f"Ours:\r\n{key}{end}", topic="Keys")
    result, file, said = exported(memory, tmp_path, "csv")
    assert (result.masked, "MII" in said, memory.import_files(file).unchanged) == (1, False, 1)
    memory.reject(memory.consolidate()[0].id)
    assert shown(store, record) == record


@pytest.mark.parametrize("line", ["staging: {}", "admin / {}", "**root**: `{}`"])
@pytest.mark.parametrize("heading", ["Passwords", "Test credentials"])
def test_a_named_value_under_a_heading_of_accounts_is_masked(memory, tmp_path, heading, line):
    rules = ["hash: Argon2id", "length: 12", "store: src/Auth2/keys.ts", "owner: Platform team"]
    for text in (line.format("Otter7!quay2"), *rules):
        memory.remember(text, topic=heading)
    exported = memory.export(tmp_path / "out.jsonl", "jsonl")
    assert (exported.masked, "Otter7" in (tmp_path / "out.jsonl").read_text()) == (1, False)


def test_a_file_name_that_only_begins_like_a_password_is_left_alone():
    assert masks.hide_in_path("/m/postgres.md", {"postgres123": "[masked-0a1b2c3d]"}) == "/m/postgres.md"
