"""Credentials that show by their own shape: a known service's, or any short prefix with a random tail."""

import re
import string
from functools import cache

from memgui.util.credentials.values import KEY, UUID, Places, is_hex, is_placeholder, is_random

_SHORTEST = 20
# Finding a long run in translated bytes takes a tenth of the time that a pattern would.
_IN_A_KEY = f"{string.ascii_letters}{string.digits}_+/=-".encode()
_RUNS = bytes(ord("k" if byte in _IN_A_KEY else " ") for byte in range(256))
_RUN = re.compile(b"k" * _SHORTEST + b"+")
_NO_MERE_NAME = re.compile(r"\d|[A-Za-z]{16}")
_SERVICES = {
    r"\bsk-ant-[\w-]{20,}": "Anthropic key",
    r"\bsk-(?:proj-|svcacct-|admin-)?[\w-]{32,}": "OpenAI key",
    r"\bgithub_pat_\w{30,}": "GitHub token",
    r"\bAIza[\w-]{35}": "Google API key",
    r"\bhf_[A-Za-z0-9]{30,}": "Hugging Face token",
    # The general rule takes these for ids: the first in an address, and the second by its prefix.
    r"(?<![A-Za-z0-9])((?:gsk_|xai-|pplx-|r8_|ntn_|shpat_|whsec_)[A-Za-z0-9]{32,})(?![\w+-])": KEY,
    r"\bcs_[\da-f]{40}\b": "WooCommerce secret",
    # No separator sets the prefix of these apart, so the general rule cannot see them.
    r"\b1//0[\w-]{40,}": "Google token",
    r"\bdapi[\da-f]{32}\b": "Databricks token",
    r"\bAT[AC]TT3[\w=-]{100,}": "Atlassian token",
    r"\bLTAI[A-Za-z0-9]{12,20}\b": "Alibaba Cloud key",
    r"\bAKID[A-Za-z0-9]{32}\b": "Tencent Cloud key",
    r"\bpat[A-Za-z0-9]{14}\.[\da-f]{64}\b": "Airtable token",
    r"\b[\da-f]{32}\.[A-Za-z0-9]{16}\b": "Zhipu key",
    r"/api/webhooks/\d{17,20}/([\w-]{60,})": "Discord webhook token",
}
# Addresses are no secret, two are found whole by other rules, and the last fires on plain words.
_UNUSED_PLUGINS = ("Public IP (ipv4)", "Private Key", "Basic Auth Credentials", "Artifactory Credentials")
_REST_OF_THE_WORD = re.compile(r"[\w-]*", re.ASCII)
_KEY_CHARACTERS = re.compile(r"[\w.:+/=\\-]*[\w+/=-]|", re.ASCII)
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[\dA-F]{2})[^_:-]{12}")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[nr])+[A-Za-z].{20,}?"
    r"(?:-----END [A-Z ]+-----|\n\n(?=\S{0,30} )|\Z)",
    re.DOTALL,
)
_END_OF_A_PRIVATE_KEY = re.compile(r"-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----")
# Read from its end: a checksum and a last line, which may be short, and then the full lines.
_BODY_BACKWARDS = re.compile(r"(?:[\s>]++[A-Za-z\d+/=]{1,39}+){0,2}(?:[\s>]++[A-Za-z\d+/=]{40,}+)+")
_LONGEST_BODY = 30_000
_NEON_PASSWORD = re.compile(r"(?<![A-Za-z\d])npg_(?![a-z]{12})[A-Za-z\d]{12}(?![A-Za-z\d])")
_EMPHASISED = re.compile(r"(?<!\w)(__?)([A-Za-z][\w-]{19,400}?)\1(?!\w)", re.ASCII)

_PREFIXED = re.compile(
    r"""(?:(?<![\w+/\\-])(?<!\w\.)|(?<=\\[nrt])|(?<=://)(?=[\w.-]+@))
    (?P<prefix>(?:[A-Za-z][a-z\d]{1,9}|[A-Z][A-Z\d]{1,9})[_.-](?:(?:[a-z\d]{1,7}|[A-Z\d]{1,7})[_.-]){0,3})
    (?P<tail>[\w-]++(?:[+/.]++[\w-]++)*+(?:={1,2}(?!\w))?)""",
    re.ASCII | re.VERBOSE,
)
_LONG_TAIL = 24
_SAYS_KEY = frozenset(("sk", "rk", "ak", "key", "apikey", "secret", "token", "tok", "pat", "live"))
# Ids and checksums have the same shape as keys. Their prefix says what they name.
_SAYS_ID = re.compile(
    r"""(?:^|[_.-])(?:id|uuid|hash|sha\d*|md5|blake\w+|commit|rev|etag|nonce|pub|public|pk_(?:live|test)
    |(?:srv|mcp)?toolu|tooluse|tool|call|msg|msgbatch|message|req|request|resp|response|chatcmpl|cmpl|gen|rs|ws
    |run|step|thread|asst|agent|task|job|ftjob|batch|file|vs|doc|ses|sess|session|conv|prt|trace|span|evt|event
    |user|usr|org|team|proj|prj|project|dpl|acct|account|client|cus|sub|price|prod|plan|order|txn|pi|pm|ch|in|cs
    |item|node|build|release|main|master|cache|image|img|chunk|tmp|temp|backup|snapshot|container|cntr)[_.-]""",
    re.IGNORECASE | re.VERBOSE,
)
_CALLED_AN_ID = re.compile(
    r"(?:(?<![A-Za-z])(?i:id|hash|checksum|digest|commit|branch)|[a-z]Id)s?[\s\"'`*:=：]*(?:is\s[\"'`*]*)?$"
)
_ULID = re.compile(r"0[\dA-HJKMNP-TV-Z]{25}", re.IGNORECASE)
_FILE_OR_HOST = re.compile(r"\.[a-z][a-z\d]{0,5}(?:/|$)|/[a-z_-]+$")


@cache
def _services() -> list[tuple[re.Pattern[str], str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    patterns = [(re.compile(pattern, re.ASCII), what) for pattern, what in _SERVICES.items()]
    for what, plugin in get_mapping_from_secret_type_to_class().items():
        for pattern in () if what in _UNUSED_PLUGINS else getattr(plugin, "denylist", ()):
            # In ASCII a word ends where Chinese begins.
            patterns.append((re.compile(pattern.pattern, pattern.flags & ~re.UNICODE | re.ASCII), what))
    return patterns


def find(text: str) -> Places:
    """Yield where each key in a text is, and what it is.

    Only lines with a long run of letters and digits are looked at closely.
    """
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    if "npg_" in text:  # too short for the rules below
        yield from ((*match.span(), "Neon password") for match in _NEON_PASSWORD.finditer(text))
    line_end = 0
    for run in _RUN.finditer(text.encode("ascii", "replace").translate(_RUNS)):
        if run.start() >= line_end and _NO_MERE_NAME.search(text, *run.span()):
            line_start = text.rfind("\n", 0, run.start()) + 1
            line_end = text.find("\n", run.end()) + 1 or len(text)
            for start, end, what in _in_line(text[line_start:line_end]):
                yield line_start + start, line_start + end, what


def _private_keys(text: str) -> Places:
    """Whole ones, and the second halves of those that a blank line has split."""
    ends = set()
    for match in _PRIVATE_KEY.finditer(text):
        ends.add(end := match.start() + len(match[0].rstrip()))
        yield match.start(), end, "private key"
    for last in _END_OF_A_PRIVATE_KEY.finditer(text):
        before = "" if last.end() in ends else text[max(0, last.start() - _LONGEST_BODY) : last.start()]
        if body := _BODY_BACKWARDS.match(before[::-1]):
            yield last.start() - body.end(), last.end(), "private key"


def _in_line(line: str) -> Places:
    line = _EMPHASISED.sub(lambda match: match[2].center(len(match[0])), line)
    known = list(_of_services(line))
    yield from known
    taken = {position for start, end, _ in known for position in range(start, end)}
    for match in _PREFIXED.finditer(line):
        if len(match[0]) > _SHORTEST and taken.isdisjoint(range(*match.span())) and _is_key(match):
            yield match.start(), match.end(), KEY


def _of_services(line: str) -> Places:
    for pattern, what in _services():
        for match in pattern.finditer(line):
            # Where a pattern captures, that is the secret, unless it is only the key's short prefix.
            start, end = max(match.regs[1:], key=lambda span: span[1] - span[0], default=(0, 0))
            if end - start < _SHORTEST:
                start, end = match.start(), _end_of(_REST_OF_THE_WORD, line, match.end())
            end = _end_of(_KEY_CHARACTERS, line[:end], start)
            value = line[start:end].replace("EXAMPLE", "").replace("xxxx", "")
            if _is_more_than_a_name(value) and not _INSIDE_A_WORD.match(line, start):
                yield start, end, what


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start


def _is_more_than_a_name(value: str) -> bool:
    return (
        len(value) >= _SHORTEST - len("EXAMPLE")
        and bool(_NO_MERE_NAME.search(value))
        and not is_placeholder(value.removeprefix("https://"))
    )


def _is_key(match: re.Match[str]) -> bool:
    prefix, tail = match["prefix"], match["tail"]
    says_key = not _SAYS_KEY.isdisjoint(re.split("[_.-]", prefix.lower()))
    if (
        is_placeholder(match[0])
        or _FILE_OR_HOST.search(tail)
        or _CALLED_AN_ID.search(match.string, max(0, match.start() - 20), match.start())
    ):
        return False
    if UUID.search(match[0]):
        return says_key and bool(UUID.fullmatch(tail))
    if says_key and not prefix.startswith("pk_"):
        return len(tail) >= _SHORTEST and is_random(tail)
    if _SAYS_ID.search(prefix) or _ULID.fullmatch(tail):
        return False
    if is_hex(tail):  # after a word and a hyphen, that is a commit or a checksum
        return len(tail) >= 32 and (prefix[-1] == "_" or len(prefix) <= 4 or len(tail) not in (32, 40, 64))
    return len(tail) >= _LONG_TAIL and is_random(tail)
