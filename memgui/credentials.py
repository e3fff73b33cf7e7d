"""Finds credentials, and on request personal data, in text. Nothing here uses the network.

The patterns for services' keys are those of detect-secrets, without its checks against the services.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import msgspec

FORGOTTEN = "[forgotten]"
JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_VALUE = re.compile(rf"{JSON_STRING}|[\w.+-]+")
_MASK = "••••••••"
_UNMISTAKABLE_LENGTH = 16
_MAY_BE_A_WORD = re.compile(r"[A-Za-z][a-z_.-]{0,18}|[A-Za-z]{1,12}|\d{1,6}")
_WORD_START, _WORD_END = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))", "(?![A-Za-z0-9])"
# Most notes have neither a long token nor one of these words, and are not looked at further.
_CUES = re.compile(r"passw|passphrase|pwd|secret|token|key|://\S*@| -[up]|--user")
_LONG_TOKEN = re.compile(r"(?<![\w+/=-])[\w+/=-]{18}")
_NEWER_KEYS = {
    "Anthropic key": r"\bsk-ant-[\w-]{20,}",
    "OpenAI key": r"\bsk-(?:proj-|svcacct-|admin-)?[\w-]{32,}",
    "GitHub token": r"\bgithub_pat_\w{30,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "Hugging Face token": r"\bhf_[A-Za-z0-9]{30,}",
}
_IN_COMMANDS = {
    r"://:([^\s:/@]+)@": "password in an address",
    r"\bBearer ((?=\S*\d)[\w.~+/=-]{19,}[\w=])": "key or token",
    r"""\bcurl\b.*? (?:-u ?|--user )["']?[\w.@-]+:([^\s"'`]+)""": "password",
    r"""\b(?:mysql|mariadb)\w*\b.*? -p["']?([^\s"'`]+)""": "password",
}
_PRIVATE_KEY = re.compile(
    (
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s+[A-Za-z].{20,}?(?:-----END [A-Z ]+-----"
        r"|\n\n(?=\S{0,30} )|\Z)"
    ),
    re.DOTALL,
)
# Notes state passwords in prose, which rule sets made for source code do not look for.
_STATED = re.compile(
    r"""(?:pass(?:word|phrase|wd)|pwd|secret|token|(?:api|access|secret|private|licen[cs]e)[ _-]?key)[*"'`]*
    (?:\s+(?:for|of|to|on)(?:\s+[\w.@-]+){1,4}?)?
    \s*(?:\s(?:is|was)(?:\snow)?\s|[:=]|\|(?=[^|\n]*\d[^|\n]*\|))[*\s]*
    (?:(?P<quote>["'`])(?P<quoted>[^\s"'`]{6,})(?P=quote)|(?P<bare>[^\s"'`]{5,}[^\s"'`.,;)]))""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"^[$<{\[(%~/.]|^[A-Z]+(_[A-Z0-9]+)+$|^\w+://|[(*•]|x{4}|\.\.\."
    r"|…|\.(?:env|json|ya?ml|toml|txt|py|ts|js|pem)\b"
    r"|(?i:^(?:pass(?:word)?|secret|changeme|redacted|\d+-\w+)$|^your"
    r"|-(?:[a-z]{4,}ed|name|id|bits?)$|example|^(?:os|process|self|config|settings)\.)"
)
_PERSONAL = {
    "e-mail address": (
        r"(?<![\w.:/+-])(?!git@)[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.(?!png"
        r"|jpe?g|svg|webp|gif)[A-Za-z]{2,}\b"
    ),
    "phone number": (
        r"(?<![\w.])(?:\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5}(?<=\d\d)"
        r"|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})(?!\w)"
    ),
    "card number": r"(?<![\w.-])[3-6](?:[ -]?\d){14,15}(?![\w-])",
    "bank account": r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b",
    "social security number": r"\b\d{3}-\d\d-\d{4}\b",
}


class Secret(NamedTuple):
    value: str
    what: str


@cache
def _key_patterns() -> list[tuple[str, re.Pattern[str]]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    patterns = [(what, re.compile(pattern)) for what, pattern in _NEWER_KEYS.items()]
    patterns += [(what, re.compile(pattern)) for pattern, what in _IN_COMMANDS.items()]
    for what, plugin in get_mapping_from_secret_type_to_class().items():
        # Addresses are no secret, private keys are taken whole above, and the last fires on plain words.
        if what not in ("Public IP (ipv4)", "Private Key", "Artifactory Credentials"):
            name = "password in an address" if what.startswith("Basic Auth") else what
            patterns += [(name, pattern) for pattern in getattr(plugin, "denylist", ())]
    return patterns


def find(text: str, *, personal_data: bool = False) -> list[Secret]:
    found: list[Secret] = []
    worth_a_look = _CUES.search(text.casefold()) or _LONG_TOKEN.search(text)
    candidates = [
        *(secret for secret, _ in (_credentials(text) if worth_a_look else ())),
        *(_personal(text) if personal_data else ()),
    ]
    for secret in sorted(candidates, key=lambda one: -len(one.value)):
        if not any(secret.value in longer.value for longer in found):
            found.append(secret)
    return found


def _credentials(text: str) -> Iterator[tuple[Secret, int]]:
    """Each with the place where it starts."""
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret(match[0].strip(), "private key"), match.start()
    for what, pattern in _key_patterns():
        for match in pattern.finditer(text):
            # Where a pattern captures, that is the secret, unless it is only the key's short prefix.
            value = max(match.groups(""), key=len, default="")
            start = match.start() + match[0].rfind(value)
            if len(value) < 6 and not what.startswith("password"):
                start = match.start()
                value = match[0] + re.match(r"[\w-]*", text[match.end() :])[0]  # type: ignore[index]
            if len(value) >= 4 and not _PLACEHOLDER.search(value.replace("EXAMPLE", "").replace("xxxx", "")):
                yield Secret(value, what), start
    for match in _STATED.finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group]
        mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
        is_password = match[0][:2].lower() in ("pa", "pw")
        if (
            (mixed or (is_password and (match["quoted"] or re.search(r"[!@#$%&]\w", value))))
            and (is_password or len(value) >= 12)
            and not _PLACEHOLDER.search(value)
        ):
            yield Secret(value, "password" if is_password else "key or token"), match.start(group)


def _personal(text: str) -> Iterator[Secret]:
    for what, pattern in _PERSONAL.items():
        for value in re.findall(pattern, text):
            digits = [int(digit) for digit in reversed(value) if digit.isdecimal()]
            luhn = sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])
            if (what != "card number" or luhn % 10 == 0) and (what == "e-mail address" or len(digits) >= 8):
                yield Secret(value, what)


def without(text: str, value: str, replacement: str = FORGOTTEN) -> str:
    """The text with one secret taken out, and with everything that only resembles it left in."""
    may_be_a_word = _MAY_BE_A_WORD.fullmatch(value)  # "postgres" is a secret only where it stands as one
    if len(value) >= _UNMISTAKABLE_LENGTH and not may_be_a_word:
        return text.replace(value, replacement)
    starts = {start for secret, start in _credentials(text) if secret.value == value}
    if not may_be_a_word:
        whole = f"{_WORD_START}{re.escape(value)}{_WORD_END}"
        starts.update(match.start() for match in re.finditer(whole, text))
    return re.sub(re.escape(value), lambda match: replacement if match.start() in starts else match[0], text)


def stands_out(value: str) -> bool:
    """Whether a secret is one word, and can be told from ordinary ones wherever it stands."""
    return value.split() == [value] and not _MAY_BE_A_WORD.fullmatch(value)


def words_of(text: str, size: int) -> list[str]:
    """The stretches of this length that could be such a secret."""
    return [
        word
        for run in text.split()
        if len(run) >= size
        for word in re.findall(rf"{_WORD_START}(?=(.{{{size}}}){_WORD_END})", run)
        if not _MAY_BE_A_WORD.fullmatch(word)
    ]


def unescaped(encoded: str) -> str:
    """JSON with its strings as they read, since escapes would hide a secret or become part of it."""
    return re.sub(JSON_STRING, lambda string: f'"{msgspec.json.decode(string[0])}"', encoded)


def json_without(encoded: str, value: str) -> str:
    """`without` for JSON, which stays valid: a number that is the secret becomes a string."""

    def cleaned(token: re.Match[str]) -> str:
        said = msgspec.json.decode(token[0]) if token[0].startswith('"') else token[0]
        left = without(said, value)
        return token[0] if left == said else msgspec.json.encode(left).decode()

    encoded = _JSON_VALUE.sub(cleaned, encoded)
    return without(encoded, value) if _MAY_BE_A_WORD.fullmatch(value) else encoded  # its key may mark it


def masked(text: str, *, personal_data: bool = True) -> str:
    for secret in find(text, personal_data=personal_data):
        text = without(text, secret.value, _MASK)
    return text
