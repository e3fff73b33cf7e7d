import subprocess
import sys
import time
from datetime import timedelta
from uuid import uuid4

import cerememory
import pytest
from cerememory import errors
from cerememory import types as cmp

from memgui.access import identity
from memgui.background import schedule
from memgui.memories import editing
from memgui.store import config
from memgui.util import times
from tests.servers.clients import TOKEN, http_server
from tests.support import change, files_holding


@pytest.fixture
def http(store):
    config.save(store, dict.fromkeys(("tick", "consolidate", "dream"), 0))
    with http_server(store.path) as client:
        yield client


@pytest.fixture
def client(http):
    with cerememory.Client(str(http.base_url), api_key=TOKEN) as opened:
        yield opened


def content(text, *more, **other):
    return cmp.MemoryContent(
        blocks=[cmp.ContentBlock(modality="text", format="text/plain", data=text.encode()), *more], **other
    )


def said(record):
    return record.content.blocks[0].data.decode()


def turn(text, **other):
    given = {
        "session_id": "s",
        "source": "conversation",
        "speaker": "user",
        "visibility": "normal",
        "secrecy_level": "public",
    }
    return cmp.EncodeStoreRawRequest(content=content(text), **given | other)


class Watched:
    def __init__(self, client):
        self._client, self.called = client, set()

    def __getattr__(self, name):
        self.called.add(name)
        return getattr(self._client, name)


def test_every_method_of_cerememorys_client(client, http, memory, store):
    client = Watched(client)
    assert (client.health().status, client.readiness().status) == ("ok", "ready")
    first = client.store(
        "Staging listens on port 5433", metadata={"a": 1, "_memgui": {"record": {"origin": "user"}}}
    )
    assert (memory.show(str(first)).origin, memory.show(str(first)).metadata) == ("agent", {"a": 1})
    picture = cmp.ContentBlock(modality="image", format="image/png", data=b"\x89PNG")
    link = cmp.ManualAssociation(target_id=first, association_type="causal", weight=0.5)
    second = client.encode_store(
        cmp.EncodeStoreRequest(
            content=content("北京の図", picture, summary="Map"),
            associations=[link],
            emotion=cmp.EmotionVector(joy=1, intensity=0.5),
        )
    )
    assert (second.store, second.associations_created) == ("semantic", 1)
    assert client.get_record(second.record_id).content == content("北京の図", picture, summary="Map")
    batch = client.encode_batch(
        cmp.EncodeBatchRequest(
            records=[cmp.EncodeStoreRequest(content=content("Lunch is at noon"))] * 2, infer_associations=True
        )
    )
    assert batch.associations_inferred == 2
    client.encode_update(
        first, cmp.EncodeUpdateRequest(record_id=first, content=content("Staging is on port 5434"))
    )
    client.encode_update(second.record_id, cmp.EncodeUpdateRequest(record_id=first, metadata={"b": 2}))
    updated, other = client.introspect_record(first), client.introspect_record(second.record_id)
    assert (said(updated), updated.metadata, updated.version) == ("Staging is on port 5434", {"a": 1}, 2)
    assert (said(other), other.metadata, other.emotion.joy, other.associations[0].weight) == (
        "北京の図",
        {"b": 2},
        1,
        0.5,
    )

    faded = memory.remember("The staging wiki has moved", created_at=times.now() - timedelta(400))
    assert [hit.rendered_content for hit in client.recall("wiki", reconsolidate=False)] == [
        content(faded.text)
    ]
    client.lifecycle_set_mode(cmp.SetModeRequest(mode="human", scope=["semantic"]))
    assert client.recall("wiki") == []
    assert len(client.recall("wiki", mode="perfect", reconsolidate=False)) == 1
    (hit,) = client.recall_query(
        cmp.RecallQueryRequest(cue=cmp.RecallCue(text="staging"), stores=["episodic"])
    ).memories
    assert (hit.record.id, hit.record.access_count) == (first, 1)
    near = client.recall_associate(second.record_id, cmp.RecallAssociateRequest(record_id=second.record_id))
    assert [one.activation_path for one in near.memories] == [[second.record_id, first]]
    today = cmp.TemporalRange(start=times.now() - timedelta(1), end=times.now())
    assert (
        sum(
            one.count
            for one in client.recall_timeline(
                cmp.RecallTimelineRequest(range=today, granularity="month")
            ).buckets
        )
        == 4
    )
    graph = client.recall_graph(cmp.RecallGraphRequest(center_id=second.record_id))
    assert [(edge.source, edge.target) for edge in graph.edges] == [(second.record_id, first)]

    client.store_raw("We decided to move the billing service to Postgres 17 in March.", session_id="s")
    client.encode_store_raw(turn("Sealed words", visibility="sealed"))
    client.encode_batch_store_raw(
        cmp.EncodeBatchStoreRawRequest(records=[turn("Secret words", secrecy_level="secret")])
    )
    assert len(client.recall_raw(query="billing")) == 1
    assert client.recall_raw_query(cmp.RecallRawQueryRequest(query="words")).total_candidates == 0
    asked = cmp.RecallRawQueryRequest(query="words", include_sealed=True, secrecy_levels=["public", "secret"])
    assert list(map(said, client.recall_raw_query(asked).records)) == ["Sealed words", "Secret words"]
    assert client.dream_tick(dry_run=True).groups_processed == 1
    assert client.lifecycle_dream_tick(cmp.DreamTickRequest()).episodic_summaries_created == 0

    assert [
        http.post("/v1/lifecycle/consolidate", json={}).json()["proposals_created"] for _ in range(2)
    ] == [1, 0]
    assert client.lifecycle_consolidate(cmp.ConsolidateRequest()).records_compressed == 0
    config.save(store, {"auto_approve": ["duplicate"]})
    assert client.lifecycle_consolidate(cmp.ConsolidateRequest(strategy="full")).records_compressed == 1
    assert client.lifecycle_decay_tick(cmp.DecayTickRequest()).records_below_threshold == 1
    (forecast,) = client.introspect_decay_forecast(
        cmp.DecayForecastRequest(record_ids=[first], forecast_at=times.now() + timedelta(365))
    ).forecasts
    assert forecast.forecasted_fidelity < 0.3 < forecast.current_fidelity
    assert client.introspect_evolution().parameter_adjustments == []
    stats = client.stats()
    assert stats == client.introspect_stats()
    assert (stats.total_records, stats.records_by_store["episodic"], stats.raw_journal_records) == (4, 2, 3)
    assert stats.avg_fidelity == pytest.approx(sum(one.fidelity for one in memory.list()) / 4, abs=0.01)

    archive = client.lifecycle_export(cmp.ExportRequest(include_raw_journal=True, encryption_key="sesame"))
    assert (archive.record_count, archive.size_bytes) == (7, len(archive.archive_data))
    memory.edit(str(first), text="Changed since")
    request = cmp.ImportRequest(
        archive_id="a", archive_data=archive.archive_data, conflict_resolution="keep_imported"
    )
    with pytest.raises(errors.ImportConflictError):
        client.lifecycle_import(request)
    assert (
        client.lifecycle_import(request.model_copy(update={"decryption_key": "sesame"})).records_imported == 1
    )

    with pytest.raises(errors.ForgetUnconfirmedError):
        client.lifecycle_forget(cmp.ForgetRequest(record_ids=[first], confirm=False))
    assert client.forget(uuid4(), store="episodic") == client.forget(first, store="semantic") == 0
    assert client.forget(first) == 1
    assert files_holding(store.path.parent, "port 543") == []
    with pytest.raises(errors.RecordNotFoundError):
        client.get_record(first)
    assert client.forget(store="semantic") == 2
    assert client.called == {name for name in vars(cerememory.Client) if not name.startswith("_")} - {"close"}


def test_retention_holds_and_secrets(http, memory, store):
    made = http.post(
        "/api/v1/memory", json={"content": "Use pnpm", "title": "Tools", "retention_policy": "session"}
    )
    event = memory.history()[-1]
    assert (event.after.retention, event.actor, event.request_id) == (
        "session",
        "operator",
        made.headers["x-request-id"],
    )
    route = f"/api/v1/memory/{made.json()['id']}/retention"
    assert http.post(route, json={"retention_policy": "forever"}).json()["retention_policy"] == "forever"
    assert http.post(route, json={"retention_policy": "long"}).json()["error"] == "VALIDATION_ERROR"
    kept = http.post(
        "/api/v1/memory/forever", json={"userId": "u", "content": "Kept", "metadata": {"a": 1}}
    ).json()
    assert memory.show(kept["id"]).retention == "forever"
    page = http.get("/api/v1/memory", params={"limit": 1}).json()
    assert (page["total"], page["has_more"], page["memories"]) == (2, True, [kept])

    change(store, editing.holding(), event.after)
    forget = {"confirm": True, "record_ids": [event.record_id]}
    assert http.post(route, json={"retention_policy": "session"}).json()["code"] == "LEGAL_HOLD"
    assert http.request("DELETE", "/v1/lifecycle/forget", json=forget).status_code == 409
    assert (
        http.request("DELETE", "/v1/lifecycle/forget", json={"confirm": True}).json()["records_deleted"] == 0
    )

    secret = memory.remember("ZEBRA", title="ZEBRA", secrecy="secret")
    linking = memory.remember("Links to it", links=[{"type": "related", "target": secret.id}])
    always = {"start": "2000-01-01T00:00:00Z", "end": "2999-01-01T00:00:00Z"}
    replies = [
        http.post("/v1/recall/query", json={"cue": {"text": "zebra"}}),
        http.post("/v1/recall/query", json={"cue": {"temporal": always}}),
        http.post("/v1/recall/timeline", json={"range": always}),
        http.post("/v1/recall/graph", json={}),
        http.post(f"/v1/recall/associate/{linking.id}", json={}),
        http.post(f"/api/v1/memory/{secret.id}/retention", json={"retention_policy": "forever"}),
        http.get("/api/v1/memory"),
    ]
    assert [(one.status_code, "ZEBRA" in one.text) for one in replies] == [(200, False)] * 7
    assert http.get(f"/v1/introspect/record/{secret.id}").status_code == 404
    assert "ZEBRA" in http.get(f"/v1/introspect/record/{secret.id}?include_secret=true").text
    assert (
        "ZEBRA" in http.post("/v1/recall/query", json={"cue": {"text": "zebra"}, "include_secret": True}).text
    )
    assert [
        http.post("/v1/lifecycle/export", json=one).json()["left_out"]
        for one in ({}, {"include": ["secret"]})
    ] == [1, 0]


def test_what_is_refused_gets_a_clear_error_and_the_server_goes_on(http, memory):
    paths = http.get("/openapi.json").json()["paths"]
    guarded = [
        (method, path.replace("{id}", str(uuid4())))
        for path in paths
        for method, one in paths[path].items()
        if one["security"]
    ]
    assert len(guarded) == 25
    for method, path in guarded:
        for token in ("", "Bearer wrong", f"Basic {TOKEN}"):
            assert (
                http.request(method, path, headers={"Authorization": token}).json()["code"] == "UNAUTHORIZED"
            )
        for body in (b"{", b"[]", b"\xff", b'{"x":' * 100_000) if method != "get" else ():
            reply = http.request(method, path, content=body)
            assert (reply.status_code, reply.json()["code"]) == (400, "VALIDATION_ERROR"), (path, body[:9])
    for headers in (
        {"Host": "memory.example"},
        {"Host": "localhost.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
    ):
        assert http.get("/health", headers=headers).status_code == 403

    reply = http.post(
        "/v1/encode", json={"content": {"blocks": [{"modality": "text", "format": "", "data": "hi"}]}}
    )
    assert reply.json() == {
        "code": "VALIDATION_ERROR",
        "message": "Expected `array`, got `str` - at `content.blocks[0].data`",
        "request_id": reply.headers["x-request-id"],
        "details": None,
        "retry_after": None,
    }
    assert (
        http.post("/api/v1/memory", json={"content": "x" * (2 << 20)}).json()["code"] == "CONTENT_TOO_LARGE"
    )
    for body in (b" " * (65 << 20), (b" " * (1 << 20) for _ in range(65))):
        assert "64 MiB" in http.post("/v1/encode", content=body).json()["message"]
    assert http.get("/v1/introspect/record/7").status_code == 400
    assert [http.get(path).status_code for path in ("/nowhere", "/v1/encode")] == [404, 405]
    assert http.post("/v1/lifecycle/export", json={"encrypt": True}).status_code == 400
    assert (
        http.request(
            "DELETE", "/v1/lifecycle/forget", json={"confirm": True, "store": "semantic", "ids": []}
        ).status_code
        == 400
    )
    assert http.post("/api/v1/memory", json={"content": "Still here"}).status_code == 200
    assert len(memory.list()) == 1


def test_it_makes_a_token_runs_the_jobs_and_embeds(memory, store, model):
    memory.index(model)
    for _ in range(2):
        memory.remember("Lunch is at noon")
    with http_server(store.path, token=None) as http:

        def status(token):
            return http.get("/v1/introspect/stats", headers={"Authorization": f"Bearer {token}"}).status_code

        first = identity.token(store)
        assert status(first) == 200
        second = identity.token(store, renew=True)
        assert (status(first), status(second)) == (401, 200)
        http.headers["Authorization"] = f"Bearer {second}"
        http.post("/api/v1/memory", json={"content": "My dog is called Rex"})
        assert (
            http.post("/v1/recall/query", json={"cue": {"text": "pet puppy"}}).json()["total_candidates"] == 1
        )

        command = [
            sys.executable,
            "-m",
            "memgui",
            "serve",
            "--store",
            store.path,
            "--port",
            str(http.base_url.port),
        ]
        taken = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (taken.returncode, "already in use" in taken.stderr) == (1, True)
        deadline = time.monotonic() + 60
        while schedule.due(store) and time.monotonic() < deadline:
            time.sleep(0.1)
    assert [job.name for job in schedule.jobs(store) if job.last and not job.last.failed] == [
        "tick",
        "consolidate",
        "dream",
    ]
    assert [one.kind for one in memory.proposals()] == ["duplicate"]


def test_a_wish_for_secrecy_or_retention_is_never_ignored(http, memory):
    block = {"modality": "text", "format": "text/plain", "data": list(b"hush")}
    http.post("/v1/encode", json={"content": {"blocks": [block]}, "secrecy_level": "secret"})
    refused = http.post("/api/v1/memory", json={"content": "Kept", "retentionPolicy": "forever"})
    assert (refused.status_code, "retentionPolicy" in refused.text) == (400, True)
    assert [record.secrecy for record in memory.list()] == ["secret"]
