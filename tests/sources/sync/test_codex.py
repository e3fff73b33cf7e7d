from tests.support import texts, write

NOTES = """# Task Group: shop checkout
scope: payments
applies_to: cwd=/srv/shop; reuse_rule=this checkout only

## Task 1: retry payments, success

### rollout_summary_files
- rollout_summaries/a.md (cwd=/srv/shop, updated_at=2026-05-01T10:00:00+00:00)

### keywords
- retry, payments

## Reusable knowledge
- Checkout retries a payment three times
"""


def test_its_memories_are_found_read_and_never_written(memory, store, home):
    file = write(home / ".codex" / "memories" / "MEMORY.md", NOTES)
    write(file.with_name("raw_memories.md"), "- Rebuilt from its database\n")
    (found,) = memory.sources().discover()
    memory.sources().add(found.path)
    (record,) = memory.search("checkout retries three times", limit=1)
    assert (found.format, record.source.read_only) == ("codex", True)
    assert not any("rollout_summaries" in text or "Rebuilt" in text for text in texts(memory.list()))
    memory.edit(record.id, text="Checkout retries twice")
    memory.sources().write_back()
    assert file.read_text() == NOTES
