"""Attachments' bytes, stored once under their SHA-256."""

from sqlalchemy import func, select, union

from memgui.errors import NotFoundError
from memgui.model import Attachment
from memgui.store.schema import blobs, past, records
from memgui.store.transaction import Transaction


def put(tx: Transaction, attachment: Attachment, data: bytes) -> None:
    tx.insert(blobs, [(attachment.sha256, data)], verb="INSERT OR IGNORE")


def get(tx: Transaction, attachment: Attachment) -> bytes:
    data: bytes | None = tx.scalar(select(blobs.c.data).where(blobs.c.sha256 == attachment.sha256))
    if data is None:
        raise NotFoundError(f"The attachment “{attachment.name}” is no longer in the store.")
    return data


def delete_unused(tx: Transaction) -> None:
    """Delete the bytes that no version of any record refers to."""
    if tx.scalar(select(blobs.c.sha256).limit(1)) is None:
        return
    used = []
    for table in (records, past):
        each = func.json_each(table.c.attachments).table_valued("value", joins_implicitly=True)
        digests = select(each.c.value.op("->>")("sha256")).select_from(table, each)
        used.append(digests.where(table.c.attachments.is_not(None)))
    tx.execute(blobs.delete().where(blobs.c.sha256.not_in(union(*used))))
