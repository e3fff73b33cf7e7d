"""What keeps a damaged or hostile file from taking all the memory there is."""

from typing import IO

from memgui.domain.fields import MAX_NESTING
from memgui.errors import LimitError

MAX_LINE = 16 << 20
"""Room for a memory with every character escaped, twice."""
LINE_TOO_LONG = "is over the limit of 16 MiB for a line, and 1 MiB of text for a memory"
TOO_DEEP = f"is over the limit of {MAX_NESTING} levels of nesting"
_CHUNK = 1 << 20
_ATTACHMENT_WITH_FIELDS = 104 << 20
_LINE_WITH_ATTACHMENTS = 1 << 30
_DATA = '"data"'
_REPEATED_AT_MOST = 8 << 10


def may_repeat(shared: object) -> bool:
    """Whether what a file says once is short enough to go with each of its memories, or only the first."""
    return len(repr(shared)) <= _REPEATED_AT_MOST


def check_lines(stream: IO[str], *, attachments: bool = True) -> None:
    """Refuse a file with a line that nothing valid needs, without ever holding that line. Rewinds it."""
    number, length, attached, previous = 1, 0, None, ""
    while chunk := stream.read(_CHUNK):
        if (end := chunk.rfind("\n")) >= 0:
            number, length, attached, previous = number + chunk.count("\n"), 0, None, ""
            chunk = chunk[end + 1 :]
        length += len(chunk)
        if attachments and _DATA in previous[-len(_DATA) :] + chunk:
            attached = 0
        elif attached is not None:
            attached += chunk.count(",") or len(chunk) * 3 // 4  # a list of numbers, or Base64
        previous = chunk
        if attached is None and length > MAX_LINE:
            raise LimitError(f"line {number} {LINE_TOO_LONG}")
        if (attached or 0) > _ATTACHMENT_WITH_FIELDS or length > _LINE_WITH_ATTACHMENTS:
            raise LimitError(
                f"line {number} is over the limit of 100 MiB for an attachment, or 1 GiB for all of them"
            )
    stream.seek(0)
