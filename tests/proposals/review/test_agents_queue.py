from memgui.access import agent_reads
from memgui.proposals.dream import dream
from tests.support import write_jsonl


def test_an_agent_counts_only_the_proposals_that_it_may_see(memory, store, tmp_path):
    for fields in ({"namespace": "shop"}, {"namespace": "blog"}, {"namespace": "bank", "secrecy": "secret"}):
        memory.remember("twin", **fields), memory.remember("twin", **fields)
    memory.remember("The password is tulip44")
    said = {"type": "journal", "text": "We decided that billing moves to Postgres."}
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [said, said | {"visibility": "sealed"}]))
    memory.consolidate(), dream(store, include_sealed=True)
    assert len(memory.proposals()) == 6
    assert [agent_reads.status(store, None, place).proposals for place in (None, "shop", "bank")] == [3, 2, 1]
