"""The `key: value` lines at the top of a Markdown file, which are often not quite YAML."""

import json
import re
from functools import cache
from typing import Any

_CHARACTERS_AT_MOST = 64 << 10
_BLOCK = re.compile(
    r"\s*---[ \t]*\n((?:[ \t]*\n|#.*\n)*(?:[\w-]+[ \t]*:.*\n(?:.*\n)*?)?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_KEY = r"[\w-]+[ \t]*:"
_NOT_YAML = re.compile(r"^(?![a-z_][\w-]*[ \t]*:|[ \t#]|- |$)", re.MULTILINE)
_PLAIN = re.compile(r"\w[\w ,.()/-]*")


def split(text: str, *, first_only: bool = False) -> tuple[dict[str, Any], int]:
    """The values, and where the body begins. A block that is too long for front matter is body.

    Some tools put a block of their own above the one that a file has. The lower one then wins.
    """
    front = _BLOCK.match(text, 0, _CHARACTERS_AT_MOST)
    if not front or (front[1].strip() and not _has_key(front[1])):
        return {}, 0  # or it is a heading between two rules
    written, end = front[1], front.end()
    while not first_only and (front := _BLOCK.match(text, end, _CHARACTERS_AT_MOST)):
        if not _has_key(front[1]) or _NOT_YAML.search(front[1]):
            break  # "Note: …" between two rules
        written, end = written + front[1], front.end()
    values: dict[str, Any] = {}
    comments = []
    # Key by key, since one line that is not YAML (`globs: **/*.ts`) is common.
    for part in re.split(f"^(?={_KEY}|#)", written, flags=re.MULTILINE):
        if key := re.match(_KEY, part):
            values[key[0].rstrip(": \t")] = _value(part, part[key.end() :])
        elif part.strip():
            comments.append(part.strip())
    return values | ({"comments": "\n".join(comments)} if comments else {}), end


def _has_key(block: str) -> bool:
    return bool(re.search(f"^{_KEY}", block, re.MULTILINE))


def get(values: dict[str, Any], key: str) -> Any:
    """A key's value, from the top or from under `metadata`: Claude Code uses both places."""
    nested = values.get("metadata")
    return values.get(key) or (nested.get(key) if isinstance(nested, dict) else None)


def scalar(text: str) -> str:
    """A text as a value."""
    return text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


@cache
def _loader() -> Any:
    import yaml

    class WithoutAliases(yaml.BaseLoader):
        def compose_node(self, parent: Any, index: Any) -> Any:
            if self.peek_event().anchor:  # type: ignore[no-untyped-call]
                raise yaml.YAMLError("an alias can make a small file enormous")
            return super().compose_node(parent, index)

    return WithoutAliases


def _value(part: str, after_key: str) -> Any:
    inline, written = after_key.partition("\n")[0].strip(), after_key.strip()
    # YAML would cut "see PR #44" at the "#".
    if _PLAIN.fullmatch(written) or (" #" in inline and inline[0] not in "\"'["):
        return written
    import yaml

    try:
        (value,) = yaml.load(part, _loader()).values()
    except (yaml.YAMLError, ValueError, OverflowError, AttributeError, RecursionError):
        return written
    return value
