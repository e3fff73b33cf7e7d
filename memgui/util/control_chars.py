"""The characters that an agent reads and a person does not see: controls, and those that have no shape."""

import re
from collections.abc import Callable

from memgui.util.words import compiled_later

MARK = "\ufffd"
# Escapes and halves of characters, which a terminal or a widget would obey. Tabs and line ends are text.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Unicode's "default ignorable" characters, which fonts draw as nothing, and the marks for annotations.
_SHAPELESS = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_SHAPELESS_RUN = compiled_later(f"[{_SHAPELESS}]+")
_EMOJI = "[\u2190-\u2bff\U0001f000-\U0001faff]"
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_JOINING = "[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]"  # Hebrew, Arabic, Indic and their kin
_HAN = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"
_TAGGED_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{country}\x7f")
    for country in ("gbeng", "gbsct", "gbwls")
)
# Where writing needs them. Each must be the whole of a run, which leaves no room for a message.
_NEEDED = compiled_later(
    rf"""(?<=\U0001f3f4)(?:{_TAGGED_FLAGS})
    |(?<={_EMOJI})\ufe0f?\u200d(?={_EMOJI})
    |(?<=[\d\#*\xa9\xae\u203c-\u33ff\U0001f000-\U0001faff])[\ufe00-\ufe0f]  # a symbol's look
    |(?<={_HAN})[\ufe00-\ufe02\U000e0100-\U000e011f]  # a character's form, as in names
    |(?<={_JOINING})[\u034f\u200c\u200d]|[\u200c\u200d](?={_JOINING})
    |(?<=[\u1000-\u109f\u1800-\u18af])[\u180b-\u180f\ufe00]  # a Mongolian or Burmese letter's form
    |(?<=[\u0e00-\u109f\u1780-\u17ff])\u200b  # a word's end in Thai and its neighbours
    |(?<=[^\W\d_])\xad(?=[^\W\d_])  # where a word may break
    """,
    re.VERBOSE,
)
_DIRECTION_MARKS = ("\u061c", "\u200e", "\u200f")
_RIGHT_TO_LEFT_LETTER = compiled_later(f"(?!\u061c){_RIGHT_TO_LEFT}")
_NEARBY = 80


def invisible(text: str) -> list[tuple[int, int]]:
    """The spans of the runs of invisible characters, but for those that an emoji or a script needs."""
    if text.isascii():
        return []
    return [run.span() for run in _SHAPELESS_RUN().finditer(text) if not _is_needed(run)]


def _is_needed(run: re.Match[str]) -> bool:
    text, (start, end) = run.string, run.span()
    if run[0] in _DIRECTION_MARKS:
        return bool(_RIGHT_TO_LEFT_LETTER().search(text, max(0, start - _NEARBY), end + _NEARBY))
    needed = _NEEDED().match(text, start)
    return needed is not None and needed.end() == end


def replace_invisible(text: str, replacement: Callable[[str], str]) -> str:
    """The text with what `replacement` makes of each invisible run."""
    pieces, position = [], 0
    for start, end in invisible(text):
        pieces += [text[position:start], replacement(text[start:end])]
        position = end
    return "".join([*pieces, text[position:]])


def marked(text: str) -> str:
    """The text with one mark for each control or invisible character, so that positions stay the same."""
    text = _CONTROLS.sub(MARK, text)
    return text if text.isascii() else replace_invisible(text, lambda run: MARK * len(run))


def unmarked(edited: str, original: str) -> str:
    """An edit of `marked(original)`, with the characters that its marks stand for put back in their order."""
    hidden = (character for character, shown in zip(original, marked(original), strict=True) if shown == MARK)
    return re.sub(MARK, lambda _: next(hidden, MARK), edited)
