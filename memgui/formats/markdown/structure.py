"""What an agent or a tool acts on in a Markdown file, and no memory owns: imports, tags and markers."""

import re
from collections.abc import Iterator, Set
from typing import Literal, NamedTuple, get_args

Kind = Literal["import", "opening_tag", "closing_tag", "start_marker", "end_marker", "status", "comment"]
KINDS = frozenset(get_args(Kind))
COMMENT_KINDS = frozenset(("start_marker", "end_marker", "status", "comment"))
FIRST_CHARACTERS = "@<["

COMMENT = re.compile(r"<!--(?>.*?(?:-->|\Z))", re.DOTALL)
CODE_SPAN = re.compile(r"`++[^`]*+`++")
TAG = re.compile(
    r"<(?P<closes>/?)(?P<name>[^\W\d][\w.:-]*+)"
    r"(?P<attributes>\s(?:[^<>\"]|\"[^\"\n]*+\")*?)?(?P<empty>/?)>"
)
IMPORT = re.compile(r"(?<![^\s*_(\[>（：，。])@((?:[\w./~+-]|\\ )+)")

_COMMENTS = re.compile(r"(?:\s*<!--(?>.*?-->))+|\[(?://|comment)\]: *(?:#|<>) .*", re.DOTALL)
_IMPORTS = re.compile(r"(?:@(?:[^\s\\]|\\ )++(?<![,:;!?])\s*)+")
_PATH = re.compile(
    r"(?:~|\.\.?)/.*\w|.*\.(?:md|mdc|markdown|txt|rst|json|ya?ml|toml)|[^/]*/.*\.[a-z]{1,4}", re.I
)
_SUMMARY = re.compile(r"<summary>(.{0,600}?)</summary>", re.IGNORECASE)
_CLOSED = re.compile(r"</([\w.:-]+)")
# These are the text's own markup, as a pipe is in a table.
_CONTENT_TAGS = frozenset(("pre", "table", "thead", "tbody", "tr", "th", "td", "ul", "ol", "li"))
_START, _END = (
    re.compile(rf"\A\W*(?:{words})(?![a-z])|(?<![a-z])(?:{words})\W*\Z", re.IGNORECASE)
    for words in ("start|begin", "end|stop")
)
_STATUS = re.compile(r"<!--\s*observed:([^|]*)\|\s*status:\s*(\w+)[^>]*-->", re.IGNORECASE)


class StatusMarker(NamedTuple):
    """What OpenClaw's marker says about the directive after it."""

    observed: str
    superseded: bool


def kind_of(text: str, closed_tags: Set[str], *, nested: bool) -> Kind | None:
    """The kind of a stripped line, or of a comment over several. None for text.

    Inside a list item or a quotation it takes more evidence: `@types/node` may be a package,
    `<name>` a placeholder, and a comment a note on that item.
    """
    if text.startswith("@"):
        is_import = _IMPORTS.fullmatch(text) and (not nested or all(map(is_path, IMPORT.findall(text))))
        return "import" if is_import else None
    if _COMMENTS.fullmatch(text):
        kind = comment_kind(text)
        return None if nested and kind == "comment" else kind
    if not text.endswith(">") or text.rfind("<!--") > text.rfind("-->"):
        return None
    rest = COMMENT.sub("", _SUMMARY.sub("", text))
    if TAG.sub("", rest).strip():
        return None
    tags = list(TAG.finditer(rest))
    for tag in tags:
        is_phrase = (tag["attributes"] or "").strip() and "=" not in tag["attributes"]
        if tag["name"].lower() in _CONTENT_TAGS or ((nested or is_phrase) and tag["name"] not in closed_tags):
            return None
    return "closing_tag" if any(tag["closes"] for tag in tags) else "opening_tag"


def comment_kind(comment: str) -> Kind:
    if _STATUS.fullmatch(comment):
        return "status"
    if comment.startswith("<!-- /") or _END.search(comment):
        return "end_marker"
    return "start_marker" if _START.search(comment) else "comment"


def is_path(name: str) -> bool:
    """Whether what follows an `@` is spelled like a file, and not like a person or a package."""
    return bool(_PATH.fullmatch(name))


def enclosures(lines: list[str]) -> Iterator[range]:
    """The lines of each comment that opens after other text, and of each key or certificate."""
    start, closing = 0, None
    for number, line in enumerate(lines):
        if closing and closing in line:
            yield range(start, number + 1)
            closing = None
        if "<!--" in line and (said := CODE_SPAN.sub(" ", line)).rfind("<!--") > said.rfind("-->"):
            start, closing = number, None if line.startswith("<!--") else "-->"
        elif "-----BEGIN " in line and "-----END " not in line and closing != "-->":
            start, closing = number, "-----END "


def closed_tags(text: str) -> set[str]:
    return set(_CLOSED.findall(text))


def tags_in(line: str) -> Iterator[re.Match[str]]:
    """The tags that open or close something."""
    return (tag for tag in TAG.finditer(line) if not tag["empty"])


def summary_in(line: str) -> str | None:
    """The label of a `<details>` element, which serves as its heading."""
    found = _SUMMARY.search(line)
    return " ".join(TAG.sub("", found[1]).split()) if found else None


def status_in(line: str) -> StatusMarker | None:
    found = _STATUS.fullmatch(line.strip())
    return StatusMarker(found[1].strip(), found[2].lower() == "superseded") if found else None
