"""The words whose differences are known to be harmless, and those that say when they are.

A word that is missing here can only keep two memories apart, so add one only if it has no second sense.
"""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _spellings(groups: str) -> dict[tuple[str, ...], tuple[str, ...]]:
    """From "a/b c/d": "b c" and "d" are each another way to write "a"."""
    split = ([tuple(phrase.split()) for phrase in group.split("/")] for group in groups.split(","))
    return {phrase: usual for usual, *others in split for phrase in others}


_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
WEEKDAYS = _set(_DAYS) | {f"{day}s" for day in _DAYS.split()}
IN_ANY_CASE = WEEKDAYS | _set("the never always must not do does important")
NO_UNITS = _set("am pm and or of in on at to for by is are per day max px")
# Capitals do not matter in these, unless the sentence speaks of a name.
PROPER_NAMES = _set(
    """january february april june july august september october november december am pm only all any every no
    before after first english api apis aws cdn ci cli cpu css csv db dns faq gpu gui html http https ide ip
    json jwt oauth ok os pdf png pr prs qa sdk sla sms sql ssh ssl sso svg tcp tls udp ui uri url urls usb utc
    ux vm vpn xml yaml android docker figma git github gitlab grafana graphql ios iphone java javascript
    jenkins jira kafka kotlin kubernetes linux macos mongodb mysql nginx postgres postgresql python redis
    sentry slack sqlite stripe terraform typescript ubuntu wi-fi wifi youtube"""
)
# Next to one of these a word may be an identifier, which counts letter for letter.
NAMING = _set(
    """named called spelled spelt rename renamed name names set prefix suffix password passphrase username
    login token branch folder directory dir file filename path table column field key class type function
    method module package variable var constant flag option parameter argument attribute property value
    label tag alias header string enum schema namespace bucket profile target command import"""
)
# With no article, after a word of place or a command, these are a folder's or a branch's own name.
PLACE_NAMES = _set("docs config spec app apps db deps admin repo repos info main master develop trunk")
PLACING = _set("in into inside under at from to on onto cd out checkout merge rebase push pull")

# One of these shows that a text is English, where "a", "an" and "ten" mean what they mean in English.
ENGLISH = WEEKDAYS | _set(
    """the and with without for from are be must should not never always every each before after when if
    this that it has have use uses used run runs write add keep prefer prefers needs need user take takes
    make create send check ask gets goes lives likes owns works our your only please"""
)
SPELLINGS = _spellings(
    """database/db, databases/dbs, documentation/docs, specification/spec, repository/repo,
    repositories/repos, production/prod/production environment/prod environment/production server,
    staging/staging environment/staging env/staging server, development/dev, configuration/config,
    environment variable/env var/env variable, environment variables/env vars/env variables,
    administrator/admin, administrators/admins, kubernetes/k8s, pull request/pr, pull requests/prs,
    application/app, applications/apps, directory/folder/dir, directories/folders, dependencies/deps,
    postgres/postgresql, javascript/js, typescript/ts, information/info, email/e-mail, emails/e-mails,
    2fa/two-factor authentication, e2e/end to end, favourite/favorite, colour/color, licence/license,
    every/each, when/whenever, must/has to/have to/is required to/are required to, needs/requires,
    need/require, needed/required, instead of/rather than, without/with no/that has no/that have no,
    by hand/manually, maximum/max, every day/each day/daily, every night/each night/nightly,
    every week/each week/weekly, every month/each month/monthly, every year/each year/yearly/annually,
    once per/once a/once every, twice per/twice a, is/are, is in/is located in/are located in,
    is at/is located at/are located at, stored/kept, stores/keeps, starts/begins, it is/it's,
    there is/there's, i am/i'm, we is/we're, and/&, january/jan, february/feb, august/aug,
    september/sept/sep, october/oct, november/nov, december/dec"""
)
BEFORE_NUMBERS = _spellings(
    """maximum/max/at most/a maximum of/a max of/no more than, minimum/at least/a minimum of/no fewer than,
    approximately/about/around/roughly/approx/~"""
)
AFTER_NUMBERS = _spellings(
    """second/s/sec/secs/seconds, minute/min/mins/minutes, hour/h/hr/hrs/hours, day/days, week/weeks,
    month/months, year/years, millisecond/ms/milliseconds, pixel/px/pixels, %/percent/per cent,
    €/euro/euros/eur, $/dollar/dollars"""
)
# "One" is left out: it is a pronoun too.
NUMBERS = {
    word: str(value)
    for value, word in enumerate("two three four five six seven eight nine ten eleven twelve".split(), 2)  # noqa: SIM905
} | {"fifteen": "15", "twenty": "20", "thirty": "30", "forty": "40", "fifty": "50", "sixty": "60"}
# A hyphen next to one of these joins ordinary words. Elsewhere it may make a name: "docker-compose".
HYPHENATED = _set("only on off in out up down to end well long short first full part high low open force")

ARTICLES = _set("a an the")
DEFINITE = _set("the my our your his her their")
MODALS = _set("must should can may will would could")
AUXILIARIES = MODALS | _set("is are am was were be been being do does did has have had get gets got")
NEGATIONS = _set("no not never none nobody nothing neither nor cannot stop avoid")
PREPOSITIONS = _set(
    """in on at to for from by with without of into onto via per through within inside outside under over
    above below behind about across against between during as than like except"""
)
# What these begin holds for the whole of the clause that it goes with.
CONDITIONS = _set("when if unless before after until while once because instead")
# With one of these, it matters where in a sentence the other words stand.
SCOPING = _set(
    """only even also just again then first last next finally respectively order priority but or so that
    which who whose where it its they them their he she him his her itself themselves
    solo sólo solamente también y si que pero seulement uniquement aussi et ou qui mais только тоже и или если
    что но nur auch und oder wenn aber"""
)
QUANTIFIERS = _set("all every each any some one both few many most several exactly")
# Words that open a phrase of time or place, in English, Spanish, French and Russian.
ENGLISH_OPENERS = CONDITIONS | _set("in on at for to with without during every under from")
OPENERS = ENGLISH_OPENERS | _set(
    "cada antes después durante chaque avant après pendant dans по перед после каждый каждую каждое"
)
TIMES = WEEKDAYS | _set(
    """day days night nights week weekend weekends weekday weekdays month quarter year hour minute morning
    mornings afternoon afternoons evening evenings noon midnight
    lunes martes miércoles jueves viernes sábados domingos lundi mardi mercredi jeudi vendredi samedi dimanche
    понедельникам вторникам средам четвергам пятницам субботам воскресеньям"""
)
TIME_OPENERS = _set("on at in for within every los le по")
GERMAN_TIMES = _set(
    """montag dienstag mittwoch donnerstag freitag samstag sonntag montags dienstags mittwochs donnerstags
    freitags samstags sonntags morgens abends nachts täglich wöchentlich monatlich"""
)
# A comma before one of these says nothing that the word does not.
CONNECTIVES = CONDITIONS | _set("and but not so then including under behind near with")
# They tell how things stand, not what to do in turn; so the order of two such sentences means nothing.
STATES = _set("is has owns lives likes prefers speaks maintains manages leads handles uses needs")
_VERBS = _set(
    """need takes runs goes listens expires expire starts ends costs lasts returns accepts supports stores
    contains happens fails depends belongs belong live"""
)
# Where one of these stands, the subject has ended.
PREDICATES = AUXILIARIES | STATES | _VERBS | {":"}
# The order of what these list means nothing.
LISTING = _set(
    """support supports supported speak speaks accept accepts accepted allergic like likes love loves enjoy
    enjoys dislike dislikes hate hates own owns owned compatible available allowed banned forbidden ignored
    ignores uses need needs needed contains includes maintain maintains maintained knows plays"""
)
# "The bucket stores logs" says that logs are stored in the bucket.
HOLDING = _set("stored held hosted cached defined listed")
# In a note, "is" may be left out before these: "Charts maintained by the platform team".
STANDING = HOLDING | _set("owned maintained managed handled")
# The words that rules in `judge/rewrites.py` spell out, and that only one of two copies may have.
IDIOMS = _set("user live lives belong belongs owned owns own make sure remember runs listens")
PERMITTING = _set("allowed needed supported accepted")

PARTICIPLES = {
    participle: (present, past)
    for present, past, participle in map(
        str.split,
        """run ran run, write wrote written, read read read, send sent sent, build built built,
        hold held held, make made made, take took taken, give gave given, pay paid paid,
        set set set, put put put, cut cut cut, lead led led, buy bought bought, sell sold sold,
        teach taught taught, feed fed fed, drive drove driven, choose chose chosen, show showed shown,
        do did done, hide hid hidden, throw threw thrown, draw drew drawn, find found found,
        split split split, reset reset reset, rebuild rebuilt rebuilt, override overrode overridden,
        overwrite overwrote overwritten""".split(","),  # noqa: SIM905
    )
}
"""The present and the past of irregular verbs."""
