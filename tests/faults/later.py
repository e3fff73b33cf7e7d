"""What a later memgui might do to a store."""


def later_migration(tx):
    """Run twice, or half, it shows: in the topics, or as an error."""
    tx.sql("UPDATE records SET topic = coalesce(topic, '') || 'migrated' WHERE key % 2 = 0")
    tx.sql("CREATE TABLE added AS SELECT key, randomblob(2000) AS padding FROM records")
    tx.sql("UPDATE records SET topic = coalesce(topic, '') || 'migrated' WHERE key % 2 = 1")
