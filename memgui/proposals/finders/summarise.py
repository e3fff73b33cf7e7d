"""Summaries made of the journal's own sentences, so that nothing in one is invented."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from memgui.model import JournalEntry
from memgui.proposals.judge import lexicon, normalise, turns
from memgui.util import words

Span = tuple[str, int, int]
"""An entry's id, and where a sentence begins and ends in its text."""
Retractions = dict[Span, list[Span]]
"""For each sentence that was taken back, the ones that take it back and say what holds instead."""
Credentials = Mapping[str, Collection[str]]
"""By entry id. No sentence that has a part of one is quoted."""

_SHARE = 0.25
_SHORTEST_BUDGET = 320
_LONGEST_BUDGET = 6000
_SENTENCE = re.compile(
    r"\S.*?(?:[.!?]+[\"”')]*(?<!\b[A-Z]\.)(?<!\b[DM][rs]\.)(?<!e\.g\.)(?<!i\.e\.)(?=\s)|[。！？]|$)",
    re.MULTILINE,
)
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur|me)\b")
_SECOND_PERSON = re.compile(r"\b[Yy]our?\b")
_LASTING = re.compile(
    r"\b(?:I (?:always|never|prefer|am allergic|live in|work (?:at"
    r"|as|for))|we (?:always|never|decided|agreed|use)"
    r"|from now on|remember that|my (?:name|favou?rite \w+) is)\b|^(?:always|never) ",
    re.IGNORECASE,
)
_TAKES_BACK = re.compile(
    r"(?<!never )(?<!not )(?<!n['’]t )\b(?:scratch|strike|scrap|forget|ignore|disregard|cancel) "
    r"(?:(?:all )?(?:that|this|it)(?=\s*(?:[^\w\s]|$)| I\b| last\b)"
    r"|what I (?:just )?(?:said|wrote)|(?:my|the) (?:last|previous|earlier) (?:message|remark|answer))"
    r"|\b(?:never ?mind|on second thoughts?|changed? (?:my|our) minds?|change of plans?"
    r"|I take (?:that|it) back"
    r"|I misspoke|I was wrong|my mistake|just kidding|no,? wait|wait,? no|actually,? no|or rather)\b"
    r"|^(?:(?:oh|oops|sorry|no|wait|hm+|well|ok|okay)\W+)*(?:actually|correction|I meant|make that)\b",
    re.IGNORECASE,
)
_NAMES_ITS_TARGET = re.compile(r"\b(?:about|regarding|earlier|before|that I)\b(.*)", re.IGNORECASE)
# What such a sentence is about stands somewhere else, so alone it says nothing.
_POINTS = re.compile(
    r"[:：]$|\b(?:the (?:following|above|former|latter)|as follows|like (?:this|that|so)"
    r"|th(?:is|at) (?:one|way)"
    r"|(?:above|below)(?=\W*$| (?:on|in|at|for|to|when|before|after|without)\b)|remember that (?:for|next)"
    r"|(?:(?:always|never|from now on,?|(?:decided|agreed|prefer) to) "
    r"(?!(?:remember|forget|ensure|assume|check|verify|confirm) that)\w+"
    r"|prefer|we use|(?:decided|agreed) on) "
    r"(?:it(?! when| if)|them|this|that|these|those|there))\b",
    re.IGNORECASE,
)
_FACTS_AT_MOST = 3
_TURNS_REMEMBERED = 200
# What a sentence costs besides its letters. It also keeps two-word exclamations from winning.
_OVERHEAD = 25


class _Sentence(NamedTuple):
    span: Span
    text: str
    terms: frozenset[str]
    weight: float
    cost: int


def speaker(entry: JournalEntry) -> str:
    return (entry.speaker == "user" and turns.speaker(entry.text)) or entry.speaker


def _terms(text: str) -> frozenset[str]:
    return frozenset(
        word
        for word in normalise.words_of(text)
        if word not in lexicon.FUNCTION
        and word not in words.STOP_WORDS
        and (len(word) > 2 or not word.isascii() or word.isdigit())
    )


class Rarity:
    """How much each word tells, going by how few turns have it."""

    def __init__(self, entries: Iterable[JournalEntry]) -> None:
        self.turns = 0
        self._having = Counter[str]()
        for entry in entries:
            self.turns += 1
            self._having.update(_terms(entry.text[:5000]))

    def __call__(self, term: str) -> float:
        return math.log(1 + (self.turns + 20) / (self._having[term] + 1))


def _sentences(entry: JournalEntry) -> Iterable[_Sentence]:
    name = speaker(entry)
    prose = _FENCE.sub(lambda fence: " " * len(fence[0]), entry.text[:20_000])
    for match in _SENTENCE.finditer(prose, len(name) + 1 if prose.startswith(f"{name}: ") else 0):
        text = match[0].rstrip()
        # What people say of themselves is worth more than their questions and compliments.
        weight = 0.4 if text.endswith(("?", "？")) else 1.0
        weight *= 1.0 if _FIRST_PERSON.search(text) else 0.55 if _SECOND_PERSON.search(text) else 0.8
        weight *= 1.6 if _LASTING.search(text) else 1.0
        span = entry.id, match.start(), match.start() + len(text)
        yield _Sentence(span, text, _terms(text), weight, len(text) + 1)


def _quotable(entry: JournalEntry, credentials: Credentials) -> Iterable[_Sentence]:
    """It goes by position, since a sentence is quoted with the code that it runs across."""
    found = (re.finditer(re.escape(value), entry.text) for value in credentials.get(entry.id, ()))
    places = [match.span() for matches in found for match in matches]
    for candidate in _sentences(entry):
        _, first, last = candidate.span
        if not any(start < last and first < end for start, end in places):
            yield candidate


def retractions(entries: Iterable[JournalEntry]) -> Retractions:
    """What speakers take back of their own words. `entries` are in the order spoken."""
    spoken: dict[object, list[list[_Sentence]]] = defaultdict(list)
    for entry in entries:
        if turn := list(_sentences(entry)):
            spoken[entry.session_id, speaker(entry)].append(turn)
    found: Retractions = defaultdict(list)
    for said in spoken.values():
        for number, turn in enumerate(said):
            for place, sentence in enumerate(turn):
                if not _TAKES_BACK.search(sentence.text):
                    continue
                instead = turn[place + 1 : place + 3]
                if not instead and not _terms(_TAKES_BACK.sub("", sentence.text)) and said[number + 1 :]:
                    instead = said[number + 1][:1]
                earlier = said[max(0, number - _TURNS_REMEMBERED) : number]
                for target in _taken_back(sentence, turn[:place], earlier):
                    found[target.span] += [part.span for part in (sentence, *instead)]
    return dict(found)


def _taken_back(by: _Sentence, before: list[_Sentence], earlier: list[list[_Sentence]]) -> list[_Sentence]:
    """Which sentence is meant cannot be told, so it is the whole of the last turn that said something."""
    latest: list[_Sentence] = []
    for turn in (before, *reversed(earlier)):
        latest += turn
        if any(len(_terms(_TAKES_BACK.sub("", sentence.text))) > 1 for sentence in turn):
            break
    named = _terms(match[1]) if (match := _NAMES_ITS_TARGET.search(by.text)) else frozenset()
    return latest + [sentence for turn in earlier for sentence in turn if sentence.terms & named]


def choose(
    entries: Sequence[JournalEntry], rarity: Rarity, taken_back: Retractions, credentials: Credentials
) -> list[Span]:
    """The sentences that cover the most telling words within the budget, in the order spoken."""
    sentences = [sentence for entry in entries for sentence in _quotable(entry, credentials)]
    places = {sentence.span: index for index, sentence in enumerate(sentences)}
    by_id = {entry.id: entry for entry in entries}
    budget = min(
        _LONGEST_BUDGET, max(_SHORTEST_BUDGET, int(_SHARE * sum(len(entry.text) for entry in entries)))
    )
    covered = {term for entry in entries for term in _terms(speaker(entry))}

    def gain(sentence: _Sentence) -> float:
        return sentence.weight * sum(map(rarity, sentence.terms - covered)) / (sentence.cost + _OVERHEAD)

    chosen: set[int] = set()
    waiting = [
        (-gain(sentence), index) for index, sentence in enumerate(sentences) if len(sentence.terms) > 1
    ]
    heapq.heapify(waiting)
    while waiting:
        promised, index = heapq.heappop(waiting)
        if (now := gain(sentences[index])) < -promised:  # others have covered some of its words since
            heapq.heappush(waiting, (-now, index))
        elif now and (needed := _with_retractions(sentences[index].span, taken_back)) <= places.keys():
            longer = chosen | {places[span] for span in needed}
            if len(render([sentences[place].span for place in sorted(longer)], by_id)) <= budget:
                chosen = longer
                covered.update(*(sentences[places[span]].terms for span in needed))
    return [sentences[index].span for index in sorted(chosen)]


def _with_retractions(span: Span, taken_back: Retractions) -> set[Span]:
    """A sentence is quoted with all of these or not at all. A retraction may itself be taken back."""
    found, new = set[Span](), {span}
    while new:
        found |= new
        new = {later for span in new for later in taken_back.get(span, ())} - found
    return found


def lasting(entries: Sequence[JournalEntry], taken_back: Retractions, credentials: Credentials) -> list[Span]:
    """Sentences in which a person states a standing preference or decision, and that hold by themselves."""
    people = (entry for entry in entries if entry.speaker not in ("assistant", "agent", "system", "tool"))
    found = (
        sentence
        for entry in people
        for sentence in _quotable(entry, credentials)
        if _LASTING.search(sentence.text)
    )
    return [
        sentence.span for sentence in found if sentence.span not in taken_back and _stands_alone(sentence)
    ][:_FACTS_AT_MOST]


def _stands_alone(sentence: _Sentence) -> bool:
    return (
        len(sentence.terms) > 2
        and not sentence.text.endswith(("?", "!"))
        and not _POINTS.search(sentence.text)
        and not _TAKES_BACK.search(sentence.text)
    )


def lines(spans: Iterable[Span], entries: dict[str, JournalEntry]) -> list[tuple[str, list[Span]]]:
    """The sentences under their speakers, with those of one speaker in a row together."""
    found: list[tuple[str, list[Span]]] = []
    for span in spans:
        name = speaker(entries[span[0]])
        if not found or found[-1][0] != name:
            found.append((name, []))
        found[-1][1].append(span)
    return found


def sentence(span: Span, entries: dict[str, JournalEntry]) -> str:
    return entries[span[0]].text[span[1] : span[2]]


def render(spans: Iterable[Span], entries: dict[str, JournalEntry]) -> str:
    return "\n".join(
        f"{name}: {' '.join(sentence(span, entries) for span in own)}" for name, own in lines(spans, entries)
    )


def fact(span: Span, entries: dict[str, JournalEntry]) -> str:
    """A sentence as a memory's text. It names the speaker, unless that is the user."""
    return sentence(span, entries) if entries[span[0]].speaker == "user" else render([span], entries)
