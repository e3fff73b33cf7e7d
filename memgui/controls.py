"""The characters that a terminal or a widget would obey instead of showing."""

import re

# Escapes, the marks that reorder text, and halves of characters. Tabs and line ends are text.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
MARK = "\ufffd"


def marked(text: str) -> str:
    """With a visible mark for each, so that positions stay the same."""
    return _CONTROLS.sub(MARK, text)
