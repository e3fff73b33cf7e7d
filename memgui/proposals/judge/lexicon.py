"""The closed classes of words that the judge knows. English is covered best."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _first_stands_for_all(groups: str) -> dict[str, str]:
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


FUNCTION = _set(
    """a an the this that these those it its they their them he she his her i my me we our us you your
    one ones of in on at to for from by with as into onto via per through within inside under
    about up out and but so then since because when whenever if while which who whom whose where
    there here also too both am is are was were be been being do does did done has have had having
    will would shall get gets got gotten now currently still anymore any just please always every
    each all ever longer exactly really very s ll ve re der die das den dem des ein eine einen
    einem einer im am ist sind wird werden von vom zu zum zur mit für und auf bei beim el la los
    las un una de del en es se y que por para con al le les du une est sont et à au aux dans pour
    sur avec l d в на и по с к для из это у о"""
)
# They carry little next to what follows them: "is written in", "is located at", "make sure to".
LIGHT = _set(
    """use uses used using take takes make makes made sure located set written note remember must should
    need needs needed require requires required mandatory user users run runs running happen
    happens можно approximately around roughly approx"""
)
NEGATIONS = _set(
    """not no never none nobody nothing neither nor without stop stops stopped quit avoid avoids ne nicht
    kein keine keinen keiner nie niemals ohne nunca sin ningún jamais pas sans aucun не нельзя нет
    никогда без"""
)
UNSPACED_NEGATION = "ありません|ません|ない|なかった|なし|不|没有|没|無|无|禁止|未"
UNSPACED_FUNCTION = frozenset("のはがをにでとへもやかてたすましるい的了是在和与都会于把被")
COPULAS = _set("is are was were am ist sind es está est sont : = — → は 是 为")
DEFINITE = _set("the our my der die das el la le")
PAST = _set(
    """was were had did went ran gave took made got met saw sent paid bought flew won lost held spent
    broke fell came left found began wrote drove spoke sold hit wurde war hatte fue hizo hubo eu
    был была было"""
)
MODALS = _set("can may could might kann puede peut может")
# With these, a second value adds to the first and does not replace it.
MANY_VALUED = _set(
    """like likes love loves enjoy enjoys hate hates dislike dislikes speak speaks know knows play plays
    own owns support supports accept accepts include includes contain contains offer offers
    provide provides ship ships depend depends integrate integrates import imports export exports
    expose exposes publish publishes emit emits check checks test tests tested handle handles
    cover covers allergic interested follow follows subscribe subscribes collect collects grow
    grows read reads watch watches visit visits member available compatible ignore ignores exclude
    excludes skip skips avoid avoids never also has have sells stocks learning studies mag spricht
    unterstützt gusta habla aime parle любит говорит поддерживает"""
)
UNSPACED_MANY_VALUED = "好き|ことがある|でき|[けげせてべめれえ]る|話せ|対応|喜欢|支持|会|可以|能"
EXCLUSIVE = _set(
    "only solely main primary default favourite favorite preferred current sole instead exclusively"
)
# With these there is one value at a time.
ONE_VALUED = _set(
    """live lives hosted stored kept written built based located pinned licensed managed owned maintained
    named called deployed prefer prefers report reports work works use uses run runs go goes sent
    listen listens point points drive drives default defaults target targets set served"""
)

SAME = _first_stands_for_all(
    """database db, document docs doc documentation, specification spec, repository repo repos,
    production prod, development dev, environment env, variable var, configuration config configs,
    administrator admin admins, maximum max, minimum, kubernetes k8s, pr prs, application app
    apps, directory dir folder, dependency deps, authentication auth, postgres postgresql,
    javascript js, typescript ts, information info, message msg, second s sec secs, minute min
    mins m, hour h hr hrs, millisecond ms, day d daily, week weekly, month monthly, year yr yearly
    annual annually, night nightly, percent %, euro € eur, dollar $ usd, pound £ gbp, delete
    remove, start begin, allow permit, keep store retain"""
)
PHRASES = {"pull request": "pr", "two-factor authentication": "2fa", "end-to-end": "e2e", "at most": "max"}
PHRASES |= {"at least": "minimum", "up to": "max", "instead of": "not", "rather than": "not"}
OPPOSITES = [
    tuple(map(_set, pair.split("/")))
    for pair in [
        "enable enabled enables on true yes/disable disabled disables off false",
        (
            "\n    allow allowed allows permitted accepts accept/deny denied forbid forbidden "
            "forbids block blocked blocks banned\n    prohibited rejects reject"
        ),
        " required mandatory/optional",
        " public/private",
        " before/after",
        " above/below",
        "\n    include includes included/exclude excludes excluded",
        " like likes love loves/dislike dislikes hate hates",
        "\n    pass passes passing/fail fails failing",
        " open/closed",
        " keep/discard",
        " sync synchronous/async asynchronous",
    ]
]
OPPOSING_PREFIXES = ("un", "non", "non-", "dis", "in", "im")
DIRECTIONS = _set("from before after over than")

NUMBERS = {
    word: str(value)
    for value, group in enumerate(
        [
            "zero",
            "once",
            "two twice",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ]
    )
    for word in group.split()
} | {
    "fifteen": "15",
    "twenty": "20",
    "thirty": "30",
    "forty": "40",
    "fifty": "50",
    "sixty": "60",
    "ninety": "90",
}
UNITS = _set(
    "millisecond second minute hour day week month year kb mb gb "
    "tb kib mib gib percent euro dollar pound am pm k"
)
MONTHS = _first_stands_for_all(
    """january jan januar enero janvier января, february feb februar febrero février февраля, march mar
    märz marzo mars марта, april apr abril avril апреля, may mai mayo мая, june jun juni junio
    juin июня, july jul juli julio juillet июля, august aug agosto août августа, september sep
    sept septiembre septembre сентября, october oct oktober octubre octobre октября, november nov
    noviembre novembre ноября, december dec dezember diciembre décembre декабря"""
)
PREPOSITIONS = _set("in on at to for of from by with via under into through as")
LINKING = COPULAS | MODALS
VERBS = LINKING | ONE_VALUED | MANY_VALUED
HOLDING = COPULAS | _set("owns leads manages maintains heads chairs")
ALSO_NOUNS = _set(
    "test tests check checks support import imports export exports read reads watch member ship"
)
# Labels of things that one has a list of: "Known issue: …".
LISTS = _set(
    "idea ideas issue bug todo task goal wish wishlist tip note "
    "hobby skill allergy interest risk question gotcha"
)
