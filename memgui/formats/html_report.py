"""Memories for people to read: one HTML file that needs no other."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from memgui.domain import phrases
from memgui.formats.escaping import WEB
from memgui.model import Proposal, Record
from memgui.util import control_chars, files, times

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Memory report</title>
<style>body {{ overflow-wrap: anywhere; }} table {{ display: block; overflow-x: auto; }}
{style}</style></head><body>
<h1>Memory report</h1><p class="note">Generated {generated}</p>
"""


def sections(
    records: Iterable[Record],
) -> Iterator[tuple[str, Iterator[tuple[str | None, Iterator[Record]]]]]:
    for (namespace, scope), within in groupby(records, lambda record: (record.namespace, record.scope)):
        yield f"{namespace} ({scope} scope)", groupby(within, lambda record: record.topic)


def page(records: Iterable[Record], proposals: Iterable[tuple[Proposal, list[Record]]]) -> Iterator[str]:
    return map(control_chars.marked, _page(records, proposals))


def _page(records: Iterable[Record], proposals: Iterable[tuple[Proposal, list[Record]]]) -> Iterator[str]:
    from markdown_it import MarkdownIt

    from memgui.formats import rendering

    class Renderer(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return bool(re.match(WEB, url))

    renderer = rendering.renderer(Renderer)
    style = files.resource("report.css").read_text(encoding="utf-8")
    yield _HEAD.format(style=style, generated=f"{times.now():%Y-%m-%d %H:%M} UTC")
    for place, topics in sections(records):
        yield _tag("h2", place)
        for topic, within in topics:
            yield _tag("h3", topic)
            for record in within:
                facts = (
                    record.kind,
                    f"changed {record.updated_at:%Y-%m-%d}",
                    phrases.outlook(record),
                    *record.tags,
                )
                yield f"<article>{_tag('h4', record.title or record.field)}"
                yield rendering.rendered(renderer, record.text)
                yield f'<p class="note">{html.escape(" · ".join(facts))}</p></article>\n'
    for number, (proposal, concerned) in enumerate(proposals):
        yield _tag("h2", None if number else "Pending proposals")
        items = (
            f"{'Keep: ' * (record.id == proposal.keep)}{phrases.one_line(record.text)}"
            for record in concerned[:10]
        )
        listed = "".join(_tag("li", item) for item in items) or _tag("li", proposal.text)
        heading = _tag("h4", proposal.kind.replace("_", " ").capitalize())
        yield f"<article>{heading}{_tag('p', proposal.reason)}<ul>{listed}</ul></article>\n"
    yield "</body></html>\n"


def _tag(name: str, text: str | None) -> str:
    return f"<{name}>{html.escape(text)}</{name}>\n" if text else ""
