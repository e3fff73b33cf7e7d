"""The formats of files that memgui imports or exports. Agents' own are in `formats.agents`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from enum import IntEnum
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from msgspec import Struct

from memgui.errors import InvalidInputError, LimitError
from memgui.formats import audit, cma, csv_file, html_report, jsonl, limits, markdown_export, review_file
from memgui.formats.entries import Entry, Skip, decode_object
from memgui.formats.escaping import inert_json
from memgui.formats.markdown import document, places
from memgui.formats.text import open_text
from memgui.transfer.selection import Reading, Selection
from memgui.util import files, times

# A file in which this many lines come before any good one is in some other format.
_BAD_LINES_AT_MOST = 1000


class Clue(IntEnum):
    """How surely a file is in a format. The surest wins, and among equals the first in `FORMATS`."""

    NONE, PERHAPS, LIKELY, NAMED, MARKED, CERTAIN = range(6)


class ExportJob(NamedTuple):
    """What a format's `write` is given."""

    reading: Reading
    selection: Selection
    private: Path
    stack: ExitStack
    """Closed once the file is written."""


class ExportBytes(NamedTuple):
    """What a format's `write` returns: the bytes of the file."""

    chunks: Iterable[bytes]
    checksum: str | None = None
    """The format's own, if it has one."""


class FileFormat(Struct, frozen=True, kw_only=True):
    """One file format: its names, and how to recognise, read and write it."""

    name: str
    title: str
    suffix: str
    purpose: str
    write: Callable[[ExportJob], ExportBytes]
    holds: Literal["rows", "notes", "edits", "history", "a page"] = "rows"
    """Rows come in through `read`; notes, edits and history by importers of their own; a page not at all."""
    read: Callable[[IO[str], str, Callable[[], None]], Iterator[Entry | Skip]] | None = None
    """Given the stream, the file's name, and what to call for each line of a first pass."""
    sniff: Callable[[Path, list[str]], Clue] = lambda path, lines: Clue.NONE
    """Given a file's first lines that are not empty."""
    check_size: Callable[[Path], None] = lambda path: _check_lines(path)
    found_by: tuple[str, ...] = ()
    """The suffixes by which an import finds such files in a folder."""
    holds_journal: bool = False
    holds_archive: bool = False
    """It takes archived memories along unasked."""
    encrypts: bool = False


def _check_lines(path: Path, *, attachments: bool = True) -> None:
    if path.stat().st_size > limits.MAX_LINE:
        with open_text(path) as stream:
            limits.check_lines(stream, attachments=attachments)


def _opening(lines: list[str]) -> dict[str, Any]:
    with suppress(InvalidInputError):
        return decode_object(lines[0].strip()) if lines else {}
    return {}


def _sniff_jsonl(path: Path, lines: list[str]) -> Clue:
    if _opening(lines):
        return Clue.MARKED
    has_objects = any(line.lstrip().startswith('{"') for line in lines[:5])
    return Clue.LIKELY if has_objects or path.suffix.lower() in JSONL.found_by else Clue.NONE


def _read_jsonl(stream: IO[str], name: str, tick: Callable[[], None]) -> Iterator[Entry | Skip]:
    """Another program's JSON Lines get one clear refusal, and not a complaint about every line."""
    entries, leading = jsonl.read(stream, name), list[Skip]()
    for entry in islice(entries, _BAD_LINES_AT_MOST):
        if isinstance(entry, Entry):
            yield from leading
            yield entry
            break
        leading.append(entry)
    else:
        if len(leading) > 1 and all(skip.reason == jsonl.NO_TEXT for skip in leading):
            raise InvalidInputError(
                "it is not memgui's JSON Lines; rename the key that holds each memory to “text”"
            )
        yield from leading
    yield from entries


def _write_jsonl(job: ExportJob) -> ExportBytes:
    return ExportBytes(
        map(inert_json, jsonl.write(job.reading.items(), job.reading.blob, job.selection.part))
    )


JSONL = FileFormat(
    name="jsonl",
    title="JSON Lines",
    suffix=".jsonl",
    purpose="Every field and attachment, for memgui or a script.",
    write=_write_jsonl,
    read=_read_jsonl,
    sniff=_sniff_jsonl,
    found_by=(".jsonl", ".ndjson"),
    holds_journal=True,
    holds_archive=True,
)


def _sniff_cma(path: Path, lines: list[str]) -> Clue:
    if cma.is_header(_opening(lines)):
        return Clue.CERTAIN
    return Clue.NAMED if path.suffix.lower() == CMA.suffix else Clue.NONE


def _check_cma(path: Path) -> None:
    if path.stat().st_size > cma.MAX_BYTES:
        raise LimitError(f"it {cma.TOO_LARGE}")


def _write_cma(job: ExportJob) -> ExportBytes:
    spool, selection = job.stack.enter_context(files.nameless(job.private)), job.selection
    items, blob = job.reading.items(), job.reading.blob
    return ExportBytes(*cma.write(items, blob, spool, selection.part, with_journal=selection.journal))


def _read_cma(stream: IO[str], name: str, tick: Callable[[], None]) -> Iterator[Entry | Skip]:
    limits.check_lines(stream)  # only now, since it may have been encrypted
    return cma.read(stream, name, tick)


CMA = FileFormat(
    name="cma",
    title="CMA archive",
    suffix=".cma",
    purpose="For Cerememory. Loses nothing, and can be encrypted.",
    write=_write_cma,
    read=_read_cma,
    sniff=_sniff_cma,
    check_size=_check_cma,
    found_by=(".cma",),
    holds_journal=True,
    encrypts=True,
)


def _sniff_review(path: Path, lines: list[str]) -> Clue:
    has_title = any(review_file.TITLE.match(line) for line in lines[:5])
    return Clue.MARKED if has_title or any(line.startswith(review_file.MARK) for line in lines) else Clue.NONE


REVIEW = FileFormat(
    name="review",
    title="Review file",
    suffix=".md",
    purpose="Markdown to edit and tick in any editor, then import again.",
    write=lambda job: ExportBytes(
        review_file.write(job.reading.versions(by_place=True), job.reading.proposals())
    ),
    holds="edits",
    sniff=_sniff_review,
    check_size=document.check_size,
)


def _sniff_csv(path: Path, lines: list[str]) -> Clue:
    header = csv_file.find_header(lines[:5])
    is_table = header and header[1] != "|" and len(header[2]) > 1
    return Clue.LIKELY if is_table or path.suffix.lower() in (".csv", ".tsv") else Clue.NONE


CSV = FileFormat(
    name="csv",
    title="CSV",
    suffix=".csv",
    purpose="For a spreadsheet. Edited rows can be imported again.",
    write=lambda job: ExportBytes(csv_file.write(job.reading.records(), job.selection.part)),
    read=lambda stream, name, tick: csv_file.read(stream, name),
    sniff=_sniff_csv,
    check_size=lambda path: _check_lines(path, attachments=False),
)


def _write_html(job: ExportJob) -> ExportBytes:
    return ExportBytes(
        map(str.encode, html_report.page(job.reading.records(by_place=True), job.reading.proposals()))
    )


HTML = FileFormat(
    name="html",
    title="HTML report",
    suffix=".html",
    purpose="One page to read, print or send.",
    write=_write_html,
    holds="a page",
)


def _sniff_markdown(path: Path, lines: list[str]) -> Clue:
    if places.is_markdown(path):
        return Clue.NAMED
    return Clue.PERHAPS if path.suffix.lower() in ("", ".txt", ".bak") else Clue.NONE


def _write_markdown(job: ExportJob) -> ExportBytes:
    return ExportBytes(
        map(str.encode, markdown_export.write(job.reading.records(by_place=True), job.selection.part))
    )


MARKDOWN = FileFormat(
    name="markdown",
    title="Markdown",
    suffix=".md",
    purpose="Only the texts, under their topics.",
    write=_write_markdown,
    holds="notes",
    sniff=_sniff_markdown,
    check_size=document.check_size,
)


def _write_audit(job: ExportJob) -> ExportBytes:
    query, reading = job.selection.query, job.reading
    header = audit.AuditHeader(
        generated_at=times.now(),
        since=query.created_from,
        until=query.created_to,
        scope=query.scope,
        namespace=query.namespace,
    )
    return ExportBytes(map(inert_json, audit.write(header, reading.events(), reading.uses(), reading.blob)))


AUDIT = FileFormat(
    name="audit",
    title="Audit export",
    suffix=".jsonl",
    purpose="Every event with its values, and who made it.",
    write=_write_audit,
    holds="history",
    sniff=lambda path, lines: Clue.CERTAIN if audit.is_header(_opening(lines)) else Clue.NONE,
)

FORMATS = {form.name: form for form in (JSONL, CMA, REVIEW, CSV, HTML, MARKDOWN, AUDIT)}
"""In the order in which the export wizard offers them."""
IMPORTED = {name: form for name, form in FORMATS.items() if form.holds != "a page"}
