"""The review file: memories as `- field: value (fact, seq 42)` under `## topic`, to edit and import again.

`seq` names the version that a line shows. A comment at the end lists the lines that were written, so that
a deleted one is noticed and another store's numbers are not mistaken for this one's. The last line
is a checksum of the rest, which tells a file that nobody has edited.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from memgui.domain import phrases
from memgui.formats.entries import Skip
from memgui.formats.escaping import bullet, escape, inline, label, unescape, unlabel
from memgui.model import DEFAULT_NAMESPACE, Proposal, Record, short_id
from memgui.util import control_chars, times

NO_TOPIC = "(no topic)"
MARK = "<!-- memgui review:"
_PROPOSALS = "Pending proposals"
_LISTED = "<!-- memgui lines, by which deleted ones are noticed; leave as it is:"
_CHECKSUM = b"<!-- memgui checksum: %b -->\n"
_HIDDEN = f"Each {control_chars.MARK} stands for an invisible character, which an agent can read."
_SHOWN_AT_MOST = 10
_LISTED_IN_A_LINE = 8
TITLE = re.compile(r"#\s+Memory review\s+[—–-]+\s(.*)\s\((user|repository|session) scope\)\s*$")
HEADING = re.compile(r"(#{1,6})\s+(.*)")
BULLET = re.compile(r"[-*+](?:[ \t](.*)|$)")
_SUFFIX = re.compile(r"\(([^()]*),\s+seq\s+([0-9]{1,18})\)")
_KIND = re.compile(
    r"\s\((fact|belief|preference|decision|procedure|pattern|config|progress|constraint)\)\s*$"
)
_FIELD = re.compile(r"([\w.\-/]+(?: [\w.\-/]+){0,2}): +(?=\S)")
_LISTING = re.compile(r"([0-9]{1,18}):([0-9a-f]{8})(?:/([0-9]{1,6}))?")
_BOX = re.compile(r"\[\s*+([xX✓✔]?)\s*\].*\(proposal ([0-9a-f-]{36})\)", re.DOTALL)


class ReviewLine(Struct, frozen=True):
    """One bullet, still escaped."""

    number: int
    scope: str
    namespace: str
    topic: str
    body: str
    kind: str | None
    seq: int | None


class ReviewDocument(Struct):
    lines: list[ReviewLine] = []
    ticked: dict[str, int] = {}
    """The proposals' ids, with their line numbers."""
    listed: dict[int, str] = {}
    """The short id of the record behind each seq that was written."""
    colons: dict[int, int] = {}
    """By seq, where the field ends, for the lines on which that cannot be seen."""
    skipped: list[Skip] = []


def _shown(record: Record, seq: int = 0) -> ReviewLine:
    # Spaces after the marker would put its further lines outside the bullet.
    text = escape(control_chars.marked(record.text)).lstrip()
    body = f"{_label(record.field)}: {text}" if record.field else text
    kind = _inline(record.kind.replace("(", "[").replace(")", "]"))
    return ReviewLine(
        0, record.scope, _inline(record.namespace), _inline(record.topic or NO_TOPIC), body, kind, seq
    )


def _inline(text: str) -> str:
    return control_chars.marked(inline(text))


def _label(field: str) -> str:
    return control_chars.marked(label(field))


def colons(field: str | None) -> int:
    """Which “: ” of a bullet ends its field; 0 where it has none."""
    return field.count(": ") + 1 if field else 0


def split(body: str, at_colon: int | None = None) -> tuple[str | None, str]:
    """A bullet's field and text. Unless told, a few plain words before a colon are taken for a field."""
    if at_colon is None:
        return (named[1], body[named.end() :]) if (named := _FIELD.match(body)) else (None, body)
    *field, text = body.split(": ", at_colon)
    return ": ".join(field) or None, text


def write(
    versions: Iterable[tuple[int, Record]], proposals: Iterable[tuple[Proposal, list[Record]]]
) -> Iterator[bytes]:
    """Write a review file. `versions` are (seq, record), in order of scope, namespace and topic."""
    digest = hashlib.sha256()
    for chunk in map(str.encode, _written(versions, proposals)):
        digest.update(chunk)
        yield chunk
    yield _CHECKSUM % digest.hexdigest().encode()


def is_unedited(path: Path) -> bool:
    """Whether this is a review file, byte for byte as it was written."""
    digest, last = hashlib.sha256(), b""
    with path.open("rb") as stream:
        if stream.read(15) != b"# Memory review":
            return False
        stream.seek(0)
        for line in stream:
            digest.update(last)
            last = line
    return last == _CHECKSUM % digest.hexdigest().encode()


def _written(
    versions: Iterable[tuple[int, Record]], proposals: Iterable[tuple[Proposal, list[Record]]]
) -> Iterator[str]:
    generated = f"Generated: {times.now():%Y-%m-%dT%H:%M:%SZ}\n"
    advice = f"{MARK} change, add or delete lines and tick proposals, then import this file. -->\n"
    place, topic, listed = None, None, bytearray()
    for number, (seq, record) in enumerate(versions):
        line = _shown(record, seq)
        if place != (line.scope, line.namespace):
            yield f"{chr(10) * bool(place)}# Memory review — {line.namespace} ({line.scope} scope)\n"
            yield "" if place else f"{generated}\n{advice}"
            place, topic = (line.scope, line.namespace), None
        if topic != line.topic:
            yield f"\n## {(topic := line.topic)}\n"
        # After a code fence, the note would break the fence.
        gap = "\n" if "\n" in line.body or "\r" in line.body else " "
        yield bullet(f"{line.body}{gap}({line.kind}, seq {seq})")
        if control_chars.invisible(" ".join(filter(None, (record.text, record.topic, record.field)))):
            yield f"<!-- {_HIDDEN} Delete the marks above to take them out. -->\n"
        at_colon = colons(record.field and label(record.field))
        evident = split(line.body) == split(line.body, at_colon)
        listed += b" " if number % _LISTED_IN_A_LINE else b"\n"
        listed += f"{seq}:{short_id(record.id)}{'' if evident else f'/{at_colon}'}".encode()
    if place is None:
        yield f"# Memory review — {DEFAULT_NAMESPACE} (user scope)\n{generated}\n{advice}"
    for number, (proposal, records) in enumerate(proposals):
        yield "" if number else f"\n# {_PROPOSALS}\n\n"
        proposed = "".join(_proposed(proposal, records))
        yield control_chars.marked(proposed)
        yield f"  - warning: {_HIDDEN}\n" if control_chars.invisible(proposed) else ""
    yield f"\n{_LISTED}{listed.decode()}\n-->\n"


def _proposed(proposal: Proposal, records: list[Record]) -> Iterator[str]:
    pick = " This one needs your pick, on the Review page." if proposal.needs_choice else ""
    yield f"- [ ] {inline(f'{proposal.kind}: {proposal.reason}{pick}')} (proposal {proposal.id})\n"
    if not any(record.text == proposal.text for record in records):
        yield f"  - new: {inline(proposal.text)}\n"
    for record in sorted(records, key=lambda record: record.id != proposal.keep)[:_SHOWN_AT_MOST]:
        yield f"  - {'keep: ' * (record.id == proposal.keep)}{inline(phrases.one_line(record.text))}\n"
    if len(records) > _SHOWN_AT_MOST:
        yield f"  - and {len(records) - _SHOWN_AT_MOST:,} more\n"
    for change in proposal.changes:
        yield f"  - effect: {inline(change)}\n"


def blocks(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each heading, comment, paragraph and bullet, the last without the indent of its further lines."""
    start, block = 0, list[str]()
    is_comment = is_bullet = False
    for number, line in enumerate((line.rstrip("\n") for line in lines), 1):
        if (is_comment and "-->" not in block[-1]) or (is_bullet and (not line.strip() or line[0] in " \t")):
            block.append(re.sub(r"^( {1,2}|\t)", "", line))
        elif is_bullet and not opens_block(line) and block[-1].strip() and not _SUFFIX.search(block[-1]):
            block.append(line)  # an editor has wrapped a long line
        elif line.strip():
            if block:
                yield start, block
            start, block = number, [line.lstrip()]
            is_comment, is_bullet = block[0].startswith("<!--"), bool(BULLET.match(block[0]))
    if block:
        yield start, block


def opens_block(line: str) -> bool:
    return bool(BULLET.match(line) or HEADING.match(line) or line.startswith("<!--"))


def read(lines: Iterable[str], name: str) -> ReviewDocument:
    document = ReviewDocument()
    scope, namespace, topic, in_proposals = "user", DEFAULT_NAMESPACE, NO_TOPIC, False
    for number, block in blocks(lines):
        if block[0].startswith(_LISTED[:17]):
            for seq, end, at_colon in _LISTING.findall(" ".join(block)):
                document.listed[int(seq)] = end
                document.colons |= {int(seq): int(at_colon)} if at_colon else {}
        elif title := TITLE.match(block[0]):
            namespace, scope, topic, in_proposals = title[1].strip(), title[2], NO_TOPIC, False
        elif heading := HEADING.match(block[0]):
            in_proposals = heading[1] == "#" and heading[2].strip() == _PROPOSALS
            topic = " ".join(heading[2].split()) or NO_TOPIC
        elif first := BULLET.match(block[0]):
            body = "\n".join([first[1] or "", *block[1:]]).rstrip()
            if in_proposals and (box := _BOX.match(body)):
                document.ticked |= {box[2]: number} if box[1] else {}
            elif in_proposals:
                document.skipped.append(
                    Skip(f"{name}, line {number}", "it stands among the proposals; put it under a topic")
                )
            elif body:
                document.lines.append(ReviewLine(number, scope, namespace, topic, *_taken_apart(body)))
        elif not block[0].startswith(("<!--", "Generated:")):
            document.skipped.append(Skip(f"{name}, line {number}", "it is no bullet; begin it with “- ”"))
    return document


def _taken_apart(body: str) -> tuple[str, str | None, int | None]:
    for suffix in list(_SUFFIX.finditer(body))[-1:]:
        return (
            body[: suffix.start()].rstrip() + body[suffix.end() :],
            " ".join(suffix[1].split()),
            int(suffix[2]),
        )
    kind = _KIND.search(body)
    return (body[: kind.start()].rstrip(), kind[1], None) if kind else (body, None, None)


def words(text: str | None) -> list[str]:
    """A text as it is compared. Editors trim, wrap and normalise as they save; that is no edit."""
    return unicodedata.normalize("NFC", control_chars.marked(text or "")).split()


def values(line: ReviewLine, base: Record | None = None, at_colon: int | None = None) -> dict[str, Any]:
    """The fields that a line gives; with the record that it showed, only those that were edited."""
    text, field = line.body, None
    own = f"{_label(base.field)}:" if base and base.field else None
    if base and own and control_chars.marked(text).startswith(own):
        text, field = text[len(own) :].removeprefix(" "), base.field
    elif own or not base:
        field, text = split(text, at_colon)
        field = field and unlabel(field)
    found = {
        "scope": line.scope,
        "namespace": unescape(line.namespace),
        "topic": None if line.topic == NO_TOPIC else unescape(line.topic),
        "kind": unescape(line.kind or "fact"),
    }
    content = {"text": unescape(text), "field": field}
    if base is None:
        return found | content
    shown = _shown(base)
    content["text"] = control_chars.unmarked(unescape(text), base.text)
    edited = {
        name: value
        for name, value in found.items()
        if getattr(line, name) is not None and words(getattr(line, name)) != words(getattr(shown, name))
    }
    return edited | (content if words(line.body) != words(shown.body) else {})
