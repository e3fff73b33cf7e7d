"""Credentials that show by a label: "the password is …", `API_KEY=…`, "密码：…"."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from memgui.util.credentials.values import (
    ENDS_A_VALUE,
    KEY,
    PASSWORD,
    UUID,
    Places,
    is_name,
    is_placeholder,
    is_random,
)
from memgui.util.words import UNSPACED

_WORD = r"[\w.@'’`\"*/-]{1,60}"
_STAGE = r"(?:_(?:prod|production|staging|dev|test|live|local|base|old|new|\d))?"
# Other languages borrow the English labels.
_FOR = "for|of|to|on|del|dell[ao]|di|per|d[aeou]|para|pour|für|voor|van|для|от"
_ENGLISH = rf"{_STAGE}(?:\s+(?:{_FOR})(?:\s+{_WORD}){{1,5}})?"
# An ending, and a few words that say what it is for: "şifresi", "Пароль от сервера".
_ANY_LANGUAGE = rf"[^\W\d]{{0,4}}(?: +{_WORD}){{0,5}}"
_WORD_END = re.compile(rf"(?<=\S)(?=\s|$)|(?<=[!-~])(?=[{UNSPACED}])")
_IS = r"""\s*+(?:=>|:=|:-|[:=：＝]|\|(?=[^|\n]*\d[^|\n]*\|)|>(?=[^<\s]+</)|(?:,\s*)?"?(?<!\w)value"?\s?[:=]
    |(?:[已都就也还]|现在|目前)?(?:是|[修更]?改[为為成]|[设設重]置?[为為成]|[为為]|[はがを]、?|[은는이가을를]|คือ)[:：]?
    |(?<=\s)(?:(?:(?:is|was|has\sbeen)\s)?(?:changed|set|reset)\sto|remains|will\sbe
        |(?:is|was)(?:\s(?:now|still|currently|actually|always|usually|just|simply))?
        |ist(?:\sjetzt)?|lautet|est|c['’]est|es|é|è|este|je|är|er|adalah|là|это|теперь|είναι|هي|هو|היא)[:\s])"""
_MAY_MEAN_IS = r"""[ ]*(?:[—–→]|->|(?<=[ ])(?:-|to|on)[ ])
    |(?<=["']),[ ]*(?:default[ ]?=[ ]?)?(?=["'][^"'\n]+["']\))|\)?[ ](?:\|\||\?\?|or)[ ](?=["'])"""
_NOTHING = r"""(?<![A-Za-z])|(?=[\s"'`“「])"""
_STATEMENT = rf"""[*"'`\]”」』】]*(?:[ ]?[(（][^()（）\n]{{1,40}}[)）]\**)?(?:{{}})[*\s]*+(?:```\w*\n\s*)?
    (?:(?P<quote>["'`])(?P<quoted>(?:(?!(?P=quote))[^\n`]){{4,300}})(?P=quote)
    |[“‘„«「『＂【][ ]?(?P<enclosed>[^\n“”’»」』＂】]{{4,300}}?)[ ]?[“”’»」』＂】]
    |(?![:=|])(?P<bare>(?:(?![&;][A-Za-z_ ]{{2,30}}=|</?[A-Za-z_]+/?>|\*\*)[^{ENDS_A_VALUE}]){{4,}}))"""
_LABELLED = re.compile(r"[\w-]+(?:=[^=]|=$|:)")
_TABLE_BELOW = re.compile(r"[ `*]*\|.{0,300}\n[ |:-]{5,}\r?\n(?P<rows>(?:(?![ |:-]+\r?\n)[^|\n]*\|.*\n?)+)")
_ONE_VALUE = rf"""[`*"']*(?P<value>[^{ENDS_A_VALUE}]{{4,}}?)[`*"']*"""
_REST_OF_A_NAME = re.compile(
    r"""(?:_(?!id|name|file|path|dir|ur[il]|hash|sha|salt|alg|finger|pub|arn|prefix|regex|pattern|version)
    [a-z\d]+){1,3}(?=["']?[ ]?[:=])""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_A_USER = re.compile(
    rf"""s?\**:\**[ ]`?[\w.@-]+`?[ ]?/[ ]?`?(?=\S*\d)(?=\S*[a-z])(?P<value>[^{ENDS_A_VALUE}/]{{6,}}+)(?!/)"""
)
_BEFORE_ITS_LABEL = re.compile(rf"(?<!\S){_ONE_VALUE} (?:as|is) (?:(?:the|your|my|our) (?:[\w-]+ ){{0,2}})?$")
_NO_NOUN_FOLLOWS = re.compile(r"(?!\w| (?!(?:for|of|to|on|in|at|and|when|if|there|here)\b)\w)")
_END_OF_A_LABEL = r"s?[*`]*(?: ?\([^()\n]{1,40}\))?[*`]*(?P<colon>[:：])?[* \r]*(?:\n|\Z)"
_LONGEST_LABEL = 500
_ALONE_IN_A_LINE = re.compile(
    rf"\s*+(?:```\w*\s+)?(?:[-+*>] +)?{_ONE_VALUE}(?: +(?:\(|[—–#-] ).*)?[ \r]*$", re.MULTILINE
)
# Under "Passwords", "length: 12" and "hash: argon2id" are rules, so here the value has to show what it is.
_OF_A_NAME = re.compile(
    rf"""^[ ]*(?:[-+*][ ]+)?[\w.@`* -]{{1,40}}?(?::\**[ ]+|[ ]/[ ])`?(?=\S*\d)(?=\S*[a-z])(?=\S*[A-Z!#$%&?])
    (?P<value>[^{ENDS_A_VALUE}/:]{{9,}}+)`?[ \r]*$""",
    re.MULTILINE | re.VERBOSE,
)
_HEADS_ACCOUNTS = re.compile(r"(?i)\b(?:passwords|credentials|logins)\W*$")
_ENDS_IN_BOLD = re.compile(r"\*\*[.。]?$", re.MULTILINE)

_NO_PASSWORD = re.compile(
    r"""(?:(?:pbkdf2-|hmac-|scram-)?(?:sha|aes|hs|rs|es)-?(?:1|128|256|384|512)|argon2(?:id?|d)?|pbkdf2|base64|utf-?8
        |[bs]crypt|rsa-?\d0\d\d|ed25519|oauth2|wpa[23]|fido2|1password|2fa)(?:[_./-]\w+)*
    |v?\d+(?:[.:/-]\d+)+|\d+\+?-?(?:char|digit|bit|byte|day|stellig|zeichen)[a-z]*|(?:min|max)(?:length)?[:=]\d+
    |required|optional|mandatory|string|hidden|empty|blank|none|null|true|false|undefined|unknown|unchanged""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[\w.-]+(?:/[\w.-]+)+\.[a-z]+(?::\d+)?")
_CHAIN_ADDRESS = re.compile(r"0x[\da-fA-F]{40}")
_NAMES_NO_SECRET = re.compile(
    r"(?:public|publishable|pub|cache|idempotency|primary|foreign|partition|sort|host|site|object|page|progress)"
    r"[ _-]?$"
)

_ANOTHER_PASS = re.compile(
    r"\b(?:first|second|third|last|next|final|single|render|review|\d+(?:st|nd|rd|th))[ -]$"
)


class _Said(NamedTuple):
    """A value, and how it stands after its label."""

    value: str
    assigned: bool
    """Something between them says "is", where there might be only a space."""
    quoted: bool
    in_a_variable: bool = False

    @property
    def mixed(self) -> bool:
        return bool(re.search(r"\d", self.value) and re.search(r"[^\W\d_]", self.value))


def _is_password(said: _Said) -> bool:
    value = said.value
    if len(value) < 6 or " " in value or _NO_PASSWORD.fullmatch(value):
        return False
    if not said.assigned:
        return _is_strong_password(said)
    return (
        said.mixed
        or (said.quoted and not is_name(value))
        or said.in_a_variable
        or value.isdecimal()
        or bool(re.search(r"[!@#$%&^]\w", value))
        or (len(value) >= 10 and value.isascii() and is_random(value) and not is_name(value))
    )


def _is_strong_password(said: _Said) -> bool:
    """Whether it is one though its label may mean something else, or only stands near it."""
    value = said.value
    return (
        len(value) >= 7
        and (said.mixed or bool(re.search(r"\w[!#$%&^]\w", value)))
        and not (_NO_PASSWORD.fullmatch(value) or _CODE.fullmatch(value) or re.search(r"[ /=:]|^-", value))
        and not re.fullmatch(r"[a-z\d]+(?:[_-][a-z\d]+){2,}|[A-Z\d_-]+", value)
    )


def _is_assigned_password(said: _Said) -> bool:
    return said.assigned and (_is_password(said) if said.in_a_variable else _is_strong_password(said))


def _is_more_than_a_word(said: _Said) -> bool:
    """For a label that also means the key of a table or a cache."""
    return _is_password(said._replace(quoted=False))


def _is_passphrase(said: _Said) -> bool:
    return _is_password(said._replace(value=said.value.replace(" ", "-")))


def _is_pin(said: _Said) -> bool:
    return said.assigned and said.value.isdecimal()


def _is_key(said: _Said) -> bool:
    if (
        _CHAIN_ADDRESS.fullmatch(said.value)
        or " " in said.value
        or (is_name(said.value) and not said.in_a_variable)
    ):
        return False
    return (said.assigned and said.mixed and len(said.value) >= 12) or _is_random_key(said)


def _is_random_key(said: _Said) -> bool:
    value = said.value
    return (
        len(value) >= 20
        and bool(re.fullmatch(r"[\w.~+/=-]+", value, re.ASCII))
        and (is_random(value) or (said.in_a_variable and bool(UUID.fullmatch(value))))
        and not _CHAIN_ADDRESS.fullmatch(value)
    )


class _Kind(NamedTuple):
    what: str
    accepts: Callable[[_Said], bool]
    between: str
    """What may stand between the label and the word for "is"."""
    own_word: bool = False
    """The label's letters are common inside other words."""


def _labels(labels: str, kind: _Kind) -> dict[str, _Kind]:
    return dict.fromkeys(re.split(r",\s*", labels), kind)


_LABELS = {
    **_labels("password, passwd, pwd, passcode", _Kind(PASSWORD, _is_password, _ENGLISH)),
    **_labels("sshpass", _Kind(PASSWORD, _is_password, "(?==)")),
    **_labels("passphrase", _Kind(PASSWORD, _is_passphrase, _ENGLISH)),
    **_labels("pw, mdp", _Kind(PASSWORD, _is_password, _ENGLISH, own_word=True)),
    **_labels(
        "pass", _Kind(PASSWORD, _is_assigned_password, r"""(?=[*"'`]* ?[:=：,]|\s+value:)""", own_word=True)
    ),
    **_labels("pin, 暗証番号", _Kind(PASSWORD, _is_pin, "(?:[ -]code)?", own_word=True)),
    **_labels(
        """passwort, kennwort, wachtwoord, mot de passe, contraseña, contrasena, palavra-passe, hasło, haslo,
        jelsz, lösenord, passord, adgangskode, kodeord, salasana, şifre, kata sandi, mật khẩu, lozink, парол,
        лозинк, κωδικ, סיסמ, كلمة المرور, كلمة السر, رمز عبور, पासवर्ड""",
        _Kind(PASSWORD, _is_password, _ANY_LANGUAGE),
    ),
    **_labels("clave", _Kind(PASSWORD, _is_more_than_a_word, _ANY_LANGUAGE, own_word=True)),
    **_labels("senha, parol, heslo", _Kind(PASSWORD, _is_password, _ANY_LANGUAGE, own_word=True)),
    **_labels(
        "密码, 密碼, 口令, パスワード, 비밀번호, 비번, 암호, 패스워드, รหัสผ่าน",
        _Kind(PASSWORD, _is_password, ""),
    ),
    **_labels("secret, token", _Kind(KEY, _is_key, _ENGLISH)),
    **_labels("密钥, 密鑰, 秘钥, 金鑰, 令牌, トークン, シークレット, 토큰", _Kind(KEY, _is_key, "")),
    **_labels("key, credential, キー, 鍵, 키", _Kind(KEY, _is_random_key, f"s?{_ENGLISH}")),
    **_labels("токен, ключ, schlüssel, clé, jeton", _Kind(KEY, _is_random_key, _ANY_LANGUAGE)),
    **_labels("chave, chiave, sleutel, klucz, anahtar", _Kind(KEY, _is_random_key, _ANY_LANGUAGE)),
}
_OF_AN_ACCOUNT = ("login", "creds", "credential")
"""These may be followed by “user/password”."""
# Grouped by their first letter, the labels are found in half the time.
_LABEL = re.compile(
    "|".join(
        f"{first}(?:{'|'.join(label[1:] for label in reversed(list(labels)))})"
        for first, labels in groupby(sorted({*_LABELS, *_OF_AN_ACCOUNT}), key=itemgetter(0))
    )
)
_KIND_OF_KEY = re.compile(r"(?:api|access|secret|private|licen[cs]e)[ _-]?$")
_WORD_GOES_ON = re.compile(r"(?<=[A-Za-z])(?!(?<=[a-z])[A-Z])")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


@cache
def _statement(link: str) -> re.Pattern[str]:
    return re.compile(_STATEMENT.replace("{}", link), re.IGNORECASE | re.VERBOSE)


def find(text: str) -> Places:
    """Yield where each credential that has a label is, and what it is."""
    for start, end, kind in _labels_in(text):
        of_an_account = text[start:end].lower() in _OF_AN_ACCOUNT or text.endswith(("/", "/ "), 0, start)
        if of_an_account and (pair := _AFTER_A_USER.match(text, end)):
            yield from _accepted(pair, _LABELS["password"], assigned=True)
        if kind is None:
            continue
        yield from islice(_values_after(text, start, end, kind), 1)
        yield from _values_below(text, start, end, kind)
        yield from _value_before(text, start, end, kind)
        if ending := _end_of_label(text, end, kind):
            is_heading = text.startswith("#", text.rfind("\n", 0, start) + 1)
            yield from _values_alone(text, ending.end(), kind) if ending["colon"] or is_heading else ()


def under(label: str, text: str) -> Places:
    """The values that a text begins with, where its field, title or heading says what they are."""
    if kind := _kind_named(label):
        yield from _values_alone(text, 0, kind)
    for line in _OF_A_NAME.finditer(text) if _HEADS_ACCOUNTS.search(label) else ():
        yield from _accepted(line, _LABELS["password"], assigned=True)


@lru_cache(maxsize=4096)
def _kind_named(label: str) -> _Kind | None:
    return next(
        (kind for _, end, kind in _labels_in(label) if kind and _end_of_label(label, end, kind)), None
    )


def _labels_in(text: str) -> Iterator[tuple[int, int, _Kind | None]]:
    lowered = text.replace("İ", "i").lower()  # of the same length
    for label in _LABEL.finditer(lowered):
        start, end = label.span()
        kind, before = _LABELS.get(label[0]), lowered[max(0, start - 12) : start]
        if label[0] == "key" and _KIND_OF_KEY.search(before):
            kind = _LABELS["token"]
        if not kind or not (
            (kind.own_word and _WORD_GOES_ON.match(text, start))
            or (kind.what == KEY and _NAMES_NO_SECRET.search(before))
            or (label[0] == "pass" and _ANOTHER_PASS.search(before))
        ):
            yield start, end, kind


def _end_of_label(text: str, label_end: int, kind: _Kind) -> re.Match[str] | None:
    """The rest of its line, if that says no more than what the credential is for."""
    reach = label_end + _LONGEST_LABEL
    line_end = text.find("\n", label_end, reach) + 1 or reach
    return _compiled(f"(?:{kind.between}|[_-](?:prod|staging|dev))?{_END_OF_A_LABEL}").match(
        text, label_end, line_end
    )


def _accepted(match: re.Match[str], kind: _Kind, *, assigned: bool) -> Places:
    start = match.start("value")
    value = _trimmed(match["value"])
    if kind.accepts(_Said(value, assigned, quoted=False)) and not (
        is_placeholder(value) or _CODE.fullmatch(value)
    ):
        yield start, start + len(value), kind.what


def _values_alone(text: str, position: int, kind: _Kind) -> Places:
    """Those of the lines from here on that hold nothing else."""
    while line := _ALONE_IN_A_LINE.match(text, position):
        position = line.end()
        if _LABELLED.match(line["value"]):
            return
        yield from _accepted(line, kind, assigned=True)


def _value_before(text: str, label_start: int, label_end: int, kind: _Kind) -> Places:
    """As in “use … as the password”."""
    reach = max(0, label_start - 160)
    near = text[max(0, label_start - 40) : label_start]
    if (" as " in near or " is " in near) and _NO_NOUN_FOLLOWS.match(text, label_end):
        for match in _BEFORE_ITS_LABEL.finditer(text, reach, label_start):
            yield from _accepted(match, kind, assigned=False)


def _values_after(text: str, label_start: int, label_end: int, kind: _Kind) -> Places:
    """What the label may be said to have as its value, the likeliest first."""
    between = _compiled(kind.between).match(text, label_end)
    stops = [stop.start() for stop in _WORD_END.finditer(text, label_end, between.end() if between else 0)]
    # DB_PASSWORD_ADMIN is a password and PASSWORD_TIMEOUT is none, so there the value has to show it.
    name_end = [rest.end()] if (rest := _REST_OF_A_NAME.match(text, label_end)) else []
    for link, places in ((_IS, stops), (_MAY_MEAN_IS, stops), (_NOTHING, stops[:1]), ("[ ]?[:=]", name_end)):
        for match in filter(None, (_statement(link).match(text, place) for place in places)):
            group = next(name for name in ("quoted", "enclosed", "bare") if match[name])
            starred = "*" in text[max(0, label_start - 40) : match.start(group)]
            value = _trimmed(match[group], starred=starred) if group == "bare" else match[group]
            start, end = match.start(group), match.start(group) + len(value)
            said = _Said(
                value,
                assigned=link == _IS,
                quoted=group != "bare"
                or (text.endswith("**", 0, start) and bool(_ENDS_IN_BOLD.match(text, end))),
                in_a_variable=text[label_start:label_end].isupper() and text[label_end:start] == "=",
            )
            # A label with nothing after it, as in an empty form, does not take the next line's.
            another_label = "\n" in text[label_end:start] and (link != _IS or _LABELLED.match(text, start))
            if kind.accepts(said) and not another_label and not is_placeholder(value):
                yield start, end, kind.what


def _trimmed(bare: str, *, starred: bool = True) -> str:
    """A value without the punctuation after it. A bracket that it opened itself is its own."""
    closing = "".join(closer for opener, closer in ("()", "[]", "{}") if opener not in bare)
    return bare.rstrip(f".,;:|{closing}{'*' if starred else ''}")


def _values_below(text: str, label_start: int, label_end: int, kind: _Kind) -> Places:
    """The cells of a Markdown table's column, if the label is its heading."""
    if not (table := _TABLE_BELOW.match(text, label_end)):
        return
    column = text.count("|", text.rfind("\n", 0, label_start) + 1, label_start)
    cells = re.compile(rf"^(?:[^|\n]*\|){{{column}}}[ `*]*([^{ENDS_A_VALUE}|]+?)[ `*]*\|", re.MULTILINE)
    for cell in cells.finditer(text, *table.span("rows")):
        said = _Said(cell[1], assigned=False, quoted=False)
        if kind.accepts(said) and not is_placeholder(cell[1]):
            yield cell.start(1), cell.end(1), kind.what
