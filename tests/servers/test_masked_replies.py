"""No reply has a credential, or a piece of one, and an excerpt has the match."""

import pytest

from memgui.access import agent_proposals, agent_reads, agent_writes, identity
from memgui.access.excerpts import LENGTH, excerpt
from memgui.domain import masks
from memgui.errors import InvalidInputError
from memgui.store import config
from tests.servers.clients import http_server, mcp_agent
from tests.transfer.test_masking import BOTH, OTHER, PASSWORD, TOKEN, token

PIECES = [value[start : start + 6].lower() for value in (TOKEN, OTHER, PASSWORD) for start in (2, 4)]


def test_mcp_gives_no_credential_and_loses_none(path, memory, store, tmp_path):
    config.save(store, {"agents_may_approve": True})
    mine = memory.remember(BOTH, title=TOKEN, topic=f"CI {TOKEN}", tags=[OTHER], metadata={"key": OTHER})
    memory.remember(f"{'Cut here. ' * 48}{TOKEN} {'And on. ' * 20}")
    with mcp_agent(path) as agent:
        subject = {"topic": "db", "field": "login"}
        own = agent("remember", text=f"The staging password is {PASSWORD}", **subject)["id"]
        agent("remember", text=f"The staging password is {PASSWORD}99")
        agent("journal", session_id="s", turns=[{"text": f"Billing moves to Oslo. Use {TOKEN} there."}])
        seen = agent("get", id=mine.id)
        assert (seen["masked"], agent("search", query="deploy")["masked"]) == (2, 2)
        proposed = agent("update", id=mine.id, text=seen["text"].replace("CI", "cron"), tags=seen["tags"])
        said = agent("get", **subject)["text"]
        agent("remember", text=f"{said} now", **subject)
        agent("update", id=own, text=f"Log in with {masks.MASK.search(said)[0]}", reason=f"Was {PASSWORD}")
        assert "stands for no credential" in agent.refusal("update", id=own, text=seen["text"])
        agent.refusal("get", id=TOKEN)
        for action in ("list", "export"):
            agent("review", action=action)
        for tool in ("search", "consolidate", "dream", "audit_export"):
            agent(tool)
        agent("get", id=own, as_of=memory.history(own)[0].seq)
        assert agent("audit_export", output_path=str(tmp_path / "a.jsonl"))["masked"] == 4
        heard = "".join([*agent.heard, (tmp_path / "a.jsonl").read_text()]).lower()
    assert [piece for piece in PIECES if piece in heard] == []
    assert memory.show(own).text == f"Log in with {PASSWORD}"
    memory.approve(proposed["proposal_id"])
    assert (memory.show(mine.id).text, memory.show(mine.id).tags) == (BOTH.replace("CI", "cron"), (OTHER,))


def test_http_masks_unless_secrets_are_asked_for(path, memory, store):
    def text_of(record):
        return bytes(record["content"]["blocks"][0]["data"]).decode()

    agent_writes.journal(store, [{"text": BOTH}])
    with http_server(path) as http:
        added = http.post("/api/v1/memory", json={"content": BOTH, "title": TOKEN}).json()
        assert (added["masked"], "ghp_" in str(added)) == (2, False)
        linking = memory.remember("See also", links=[{"type": "related", "target": added["id"]}])
        route, period = (
            f"/v1/introspect/record/{added['id']}",
            {"start": "2000-01-01T00:00:00Z", "end": "2999-01-01T00:00:00Z"},
        )
        seen = http.get(route).json()
        assert seen["metadata"] == {"_memgui": {"masked": 2}}
        assert [
            text_of(record)
            for record in (
                seen,
                http.post("/v1/recall/query", json={"cue": {"text": "deploy"}}).json()["memories"][0][
                    "record"
                ],
                http.post(f"/v1/recall/associate/{linking.id}").json()["memories"][0]["record"],
                http.post("/v1/recall/timeline", json={"range": period}).json()["buckets"][0]["memories"][0][
                    "record"
                ],
                http.post("/v1/recall/raw").json()["records"][0],
            )
        ] == [added["content"]] * 5
        assert "ghp_" not in http.post("/v1/recall/graph").text + http.get("/api/v1/memory").text
        assert http.post("/v1/lifecycle/export").json()["masked"] == 2
        raw = http.post("/v1/recall/raw", json={"secrecy_levels": ["public", "secret"]}).json()["records"][0]
        assert text_of(raw) == text_of(http.get(route, params={"include_secret": "true"}).json()) == BOTH
        seen["content"]["blocks"][0]["data"] += list(b" Daily.")
        assert http.patch(f"/v1/encode/{added['id']}", json=seen).status_code == 204
    record = memory.show(added["id"])
    assert (record.text, record.title, "_memgui" in record.metadata) == (f"{BOTH} Daily.", TOKEN, False)


def test_an_agents_merge_keeps_the_credentials_and_its_summary_none(memory, store):
    coder = store.acting_as(identity.client("coder", "mcp"))
    ids = [memory.remember(text).id for text in (f"Deploy with {TOKEN}", f"The password is {PASSWORD}")]
    first, second = (agent_reads.show(coder, record_id).text for record_id in ids)
    assert TOKEN not in agent_proposals.propose(coder, "summary", ids, f"{first} or {TOKEN}", None).text
    with pytest.raises(InvalidInputError, match="masked again"):
        agent_proposals.propose(coder, "merge", ids, f"{first} {second.split()[-1]}", None)
    with pytest.raises(InvalidInputError, match="cannot hold a secret"):
        agent_proposals.propose(coder, "merge", ids, f"{first} {token(3)}", None)
    memory.approve(agent_proposals.propose(coder, "merge", ids, f"{first}. {second}", None).id)
    assert memory.show(ids[0]).text == f"Deploy with {TOKEN}. The password is {PASSWORD}"


def test_a_reason_quotes_no_part_of_a_credential(memory, store):
    record = memory.remember(f"The password is {PASSWORD}-Zq81 on staging")
    hide = agent_reads.Masker(store).quoting([record])
    assert (
        hide(f"They differ in “{PASSWORD.lower()}”, “Zq8…” and “staging”.")
        == "They differ in “…”, “……” and “staging”."
    )


@pytest.mark.parametrize("before", [0, 3, 12, 40])
@pytest.mark.parametrize("after", [0, 40])
def test_an_excerpt_has_the_best_match(before, after):
    filler, wanted = "The host list is reviewed each week. ", "The failover host is db-7 in Oslo."
    text = f"{filler * before}{wanted} {filler * after}"
    found = excerpt(text, "which failover hosts?")
    assert wanted in found
    assert len(found) < LENGTH + 30


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("We run it", "running"),
        ("The rate limit is six", "rate-limit"),
        ("We use snake case", "snake_case"),
        ("We configure it", "configuration"),
        ("The port is 5433", "port"),
    ],
)
def test_an_excerpt_has_what_the_index_found(memory, said, query):
    filler = "Nothing of note is in this sentence. " * 30
    memory.remember(f"A portal has a rate. {filler}{said}. {filler}")
    assert said in excerpt(memory.search(query)[0].text, query)


def test_an_excerpt_without_a_match_is_the_start():
    assert excerpt("a" * 600, "zebra") == f"{'a' * 500}… (100 more characters)"
    assert "故障转移" in excerpt(f"{'数据' * 400}故障转移{'数据' * 400}", "故障转移")
