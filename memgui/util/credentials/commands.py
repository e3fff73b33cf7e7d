"""Credentials that show by their place in a command, an address or a request's header."""

import re
from functools import cache

from memgui.util.credentials.values import ENDS_A_VALUE, IN_AN_ADDRESS, KEY, PASSWORD, Places, is_placeholder

_BARE = rf"[^{ENDS_A_VALUE}]*[^{ENDS_A_VALUE}.,;)*]"
_ARGUMENT = rf"""(?:'([^'\n]+)'|"([^"\n]+)"|(?!-)({_BARE}))"""
_OPTIONS = r"\b(?:(?! [|&;])[^\n`]|(?<=\\)\n){0,500}?"
# Each rule is tried only on a text that has its word. What it captures is the credential.
_AFTER_AN_OPTION = {
    "sshpass": r"(?: -[^p\s]\S*)* -p ?",
    "mysql": rf"\w*{_OPTIONS} -p(?!\d+:\d)",
    "mariadb": rf"\w*{_OPTIONS} -p(?!\d+:\d)",
    "redis-cli": rf"{_OPTIONS} -a ",
    "mongo": rf"(?:sh|dump|restore|import|export)?{_OPTIONS} -p (?!\d+:\d)",
    "login": rf"(?= (?:-|\w+\.\w)){_OPTIONS} -p ",
    "sqlcmd": rf"{_OPTIONS} -P ?",
    "ipmitool": rf"{_OPTIONS} -P ?",
    "mosquitto_": rf"[ps]ub{_OPTIONS} -P ",
    "zip": rf"{_OPTIONS} -P ",
    "7z": rf"a? [aextl]{_OPTIONS} -p",
    "ldap": rf"[a-z]+{_OPTIONS} -w ",
    "htpasswd": r" -\w*b\w* \S+ \S+ ",
    "openssl": rf"{_OPTIONS} (?:-pass(?:in|out)? pass:|-k )",
    "keytool": rf"{_OPTIONS} -\w*(?:store|key)pass ",
}
_ELSEWHERE = {
    "curl": (rf"""\bcurl{_OPTIONS} (?:-u ?|--user[ =])["']?[\w.@-]+:({_BARE})""", PASSWORD),
    "smbclient": (rf"""\bsmbclient{_OPTIONS} -U ?["']?[\w.@\\/-]+%({_BARE})""", PASSWORD),
    "sudo -S": (rf"\becho {_ARGUMENT} ?\| ?sudo -S", PASSWORD),
    "chpasswd": (rf"""\becho ["']?[\w.-]+:({_BARE})["']? ?\| ?(?:sudo )?chpasswd""", PASSWORD),
    "requirepass": (rf"""requirepass (?=["']|[a-z]*[^\sa-z.,]){_ARGUMENT}""", PASSWORD),
    "IDENTIFIED ": (r"IDENTIFIED (?:WITH \w+ )?BY '([^'\n]+)'", PASSWORD),
    "Bearer ": (r"\bBearer ((?=[!-~]*\d)[\w.~+/=-]{19,}[\w=])", KEY),
    "Basic ": (r"""Authorization["']?: ?["']?Basic ([A-Za-z0-9+/]{12,}=*)""", KEY),
    # What follows the colon may also be a port, with an @ further on in the path.
    "://": (
        rf"://[^{ENDS_A_VALUE}:/?#]*:(?!\d+[/?#]|[a-z]*/|[A-Z]+/|[${{][\w{{]+}}*/)"
        rf"([^{ENDS_A_VALUE}/,<>\[\]]+|[A-Za-z\d+/=]+)@(?=[\w$\[{{<])",
        IN_AN_ADDRESS,
    ),
}
_RULES = _ELSEWHERE | {
    word: (word + option + _ARGUMENT, PASSWORD) for word, option in _AFTER_AN_OPTION.items()
}
_SHORTEST = 4


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def find(text: str) -> Places:
    """Yield where each credential in a command, an address or a header is, and what it is."""
    for word in filter(text.__contains__, _RULES if " -" in text else _ELSEWHERE):
        pattern, what = _RULES[word]
        for match in _compiled(pattern).finditer(text):
            start, end = max(match.regs[1:])
            if end - start >= _SHORTEST and not is_placeholder(text[start:end]):
                yield start, end, what
