"""Memory text inside a Markdown file: it must stay in its bullet, run no HTML and load no image."""

import re

_LIVE = re.compile(r"(?<!\\)(\\*)(<(?=[A-Za-z/!?]))|(?<=!)(\\*)(\[)")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def escape(text: str) -> str:
    return _LIVE.sub(
        lambda found: 2 * (found[1] or found[3] or "") + "\\" + found[0][-1], _CONTROLS.sub("\ufffd", text)
    )


def unescape(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        slashes = len(found[0]) - 1
        return "\\" * (slashes // 2 if slashes % 2 else slashes) + found[0][-1]

    return _LIVE.sub(plain, text)


def inline(text: str) -> str:
    return escape(" ".join(text.split()))


def bullet(escaped: str) -> str:
    first, *rest = re.split(r"\r\n|\r|\n", escaped)
    return "".join(f"{line}\n" for line in (f"- {first}", *(f"  {line}" if line else "" for line in rest)))
