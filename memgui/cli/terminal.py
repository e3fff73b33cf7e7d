"""Text that is safe to print. Memories, names and paths are not trusted."""

import json
import re

from memgui.util import control_chars

# The controls that JSON does not escape by itself, in UTF-8.
_CONTROLS_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_LONG_WORD = re.compile(r"(\S{200})\S{100,}(\S{100})")


def inert(text: str) -> str:
    """A carriage return on its own would overwrite the line."""
    return control_chars.marked(text.replace("\r\n", "\n")).replace("\r", control_chars.MARK)


def one_line(message: str) -> str:
    """For errors, which can quote whatever was given."""
    return _LONG_WORD.sub(r"\1…\2", " ".join(inert(message).splitlines()))


def inert_json(data: object) -> bytes:
    """It decodes to the very same values."""
    import msgspec

    try:
        encoded = msgspec.json.encode(data)
    except UnicodeEncodeError:  # a path that is not UTF-8
        encoded = json.dumps(msgspec.to_builtins(data)).encode()
    if not encoded.isascii():
        encoded = control_chars.replace_invisible(
            encoded.decode(), lambda run: json.dumps(run)[1:-1]
        ).encode()
    return _CONTROLS_IN_JSON.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), encoded)
