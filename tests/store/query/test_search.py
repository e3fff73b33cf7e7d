import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memgui
from memgui import meaning
from memgui.memories import browsing
from memgui.model import Query
from memgui.store.query import fulltext, searching
from memgui.util import words
from memgui.util.times import from_micros
from tests.store import version_1
from tests.support import sql, texts, write_jsonl

NOTES = [
    "The filter is written in C++17",
    "The tools are written in C#",
    "The driver is plain C",
    "Don’t deploy on Fridays",
    "Invoices from São Paulo need a code",
    "我们的服务器在北京的机房",
    "東京の本番環境にはデプロイしない",
    "Отчёты не пересчитываются",
    "Send an e-mail to ops@example.com",
    "Staging listens on port 5433",
    "The deployment is running",
    "Die Straße ist gesperrt",
    "서울에서 배포한다",
    "Shipped ✅",
]


@pytest.fixture
def filled(memory, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "notes.jsonl", NOTES))
    return memory


@pytest.mark.parametrize(
    ("query", "index"),
    [
        ("C++", 0), ("c#", 1), ("C", 2), ("don't", 3), ("sao", 4), ("SÃO", 4), ("北京", 5), ("服务器在哪里？", 5),
        ("本番", 6), ("ﾃﾞﾌﾟﾛｲ", 6), ("ОТЧЁТЫ", 7), ("e-mail", 8), ("ops@example.com", 8), ("listening", 9),
        ("Which port does staging use?", 9), ("strasse", 11), ("서울", 12), ("✅", 13),
    ],
)  # fmt: skip
def test_finds_exactly_the_memory_meant(filled, query, index):
    assert texts(filled.search(query)) == [NOTES[index]]


def test_a_memory_need_not_match_every_word_and_more_matches_rank_higher(filled):
    assert texts(filled.search("staging port fridays zebra")) == [NOTES[9], NOTES[3]]


@pytest.mark.parametrize("word", ["staging", "deployment", "running", "invoices", "пересчитываются"])
def test_a_word_is_found_at_every_keystroke(filled, store, word):
    for length in range(1, len(word) + 1):
        found = browsing.find(store, Query(text=word[:length], typing=True))
        assert any(word in text.lower() for text in texts(found)), word[:length]


@given(st.text(st.sampled_from("\"'*^:()-+{}\0 aANDORNEAR,北.") | st.characters(), max_size=30))
def test_no_query_is_a_syntax_error(memory, store, query):
    assert memory.search(query) == []
    assert browsing.find(store, Query(text=query.encode(errors="replace").decode(), typing=True)) == []
    assert all(0 <= start < end <= len(query) for start, end in words.matches(query, query))


def test_titles_topics_and_tags_are_searched_and_old_text_is_not(memory):
    record = memory.remember("first wording", title="Heron", topic="Wetlands", tags=["birds"])
    memory.edit(record.id, text="second phrasing", tags="waders")
    assert [bool(memory.search(word)) for word in ("heron", "wetlands", "waders", "second")] == [True] * 4
    assert memory.search("first") == memory.search("birds") == []


def test_an_old_memory_with_every_word_is_found_beyond_the_ranked_newest(
    memory, store, tmp_path, monkeypatch
):
    monkeypatch.setattr(searching, "RANKED_AT_MOST", 20)
    memory.import_files(
        write_jsonl(tmp_path / "a.jsonl", ["common heron", *(f"common {n}" for n in range(50))])
    )
    assert memory.search("common heron")[0].text == "common heron"
    assert browsing.listing(store, Query(text="common"), 5).total == 51


@pytest.fixture
def crowded(memory, tmp_path, monkeypatch):
    """Imports notes into a store whose limits on ranking are a thousandth of the real ones."""
    monkeypatch.setattr(searching, "RANKED_AT_MOST", 20)
    monkeypatch.setattr(searching, "_SCORED_AT_MOST", 100)
    return lambda *notes: memory.import_files(write_jsonl(tmp_path / "crowd.jsonl", notes))


def filler(words, count, **fields):
    return [{"text": f"{words} in the nightly build {number}", **fields} for number in range(count)]


@pytest.mark.parametrize(
    ("best", "others", "query"),
    [
        ("Staging listens on port 5433", filler("service", 60), "staging service port"),
        ("Staging listens on port 5433", filler("service", 300), "staging service port"),
        ("The service", filler("service", 300), "service"),
        ("Staging has a port", filler("staging", 150) + filler("port", 150) + filler("service", 150), "staging service port"),
        ("Shop service port", filler("shop service", 120) + filler("port", 120) + filler("zebra", 200), "shop service port zebra"),
    ],
)  # fmt: skip
def test_the_best_match_comes_first_however_many_newer_ones_match(
    memory, store, crowded, best, others, query
):
    crowded(best, *others, *filler("other", 400))
    assert texts(memory.search(query, limit=1)) == [best]
    for typing in (False, True):
        keys, complete = browsing.matches(store, Query(text=query, typing=typing))
        assert (texts(browsing.load(store, keys[:1]).values()), complete) == ([best], False)
    assert browsing.listing(store, Query(text=query), 1).total == len(others) + 1
    assert len(browsing.listing(store, Query(text=query), 50).records) == 50
    assert len(memory.search(query, limit=None)) == len(others) + 1


def test_filters_and_old_revisions_crowd_no_match_out(memory, store, crowded):
    crowded({"text": "The service", "namespace": "blog"}, *filler("service", 9, namespace="blog"))
    moment = memory.remember("Other").created_at
    crowded(*filler("staging service", 150, namespace="shop"))
    for filters in ({"namespace": "blog"}, {"as_of": moment}):
        assert texts(memory.search("staging service", limit=1, **filters)) == ["The service"]
        keys, complete = browsing.matches(store, Query(text="staging service", **filters))
        assert (len(keys), complete) == (10, True)


def test_the_first_of_many_matches_is_the_best_of_all_or_has_more_words(memory, crowded, monkeypatch):
    chance, vocabulary = random.Random(5), [f"word{letter}" for letter in "abcdfghklm"]
    weights = [1 / rank**1.5 for rank in range(1, 11)]
    crowded(*(" ".join([str(number), *chance.choices(vocabulary, weights, k=3)]) for number in range(400)))
    queries = [" ".join(chance.sample(vocabulary, chance.randint(2, 4))) for _ in range(40)]
    firsts = [memory.search(query, limit=1)[0].text for query in queries]
    monkeypatch.setattr(searching, "RANKED_AT_MOST", 1000)
    for query, first in zip(queries, firsts, strict=True):
        best, asked = memory.search(query, limit=1)[0].text, set(query.split())
        assert first == best or len(asked & set(first.split())) > len(asked & set(best.split()))


def test_an_identifier_that_many_have_leaves_the_best_first(memory, store, model, crowded, monkeypatch):
    monkeypatch.setattr(searching, "_EXACT_AT_MOST", 5)
    crowded(
        *filler("shop_api", 15), best := "Staging of shop_api listens on port 5433", *filler("shop_api", 15)
    )
    meaning.index(store, model)
    assert texts(memory.search("staging shop_api port", limit=1)) == [best]


@pytest.mark.parametrize(
    ("word", "query"),
    [
        ("مدرسة", "مدرسه"), ("مستشفى", "مستشفي"), ("می\u200cخواهم", "میخواهم"), ("میخواهم", "می\u200cخواهم"),
        ("می خواهم", "می\u200cخواهم"), ("possibly", "possible"), ("analogy", "analogous"),
        ("Αθήνα", "αθηνα"), ("ΟΔΟΣ", "οδός"), ("προϊόν", "ΠΡΟΙΟΝ"), ("ἀρχὴ", "αρχη"), ("тёмную", "темную"),
        ("елка", "Ёлка"), ("за\u0301мок", "замок"), ("Łodzi", "lodzi"), ("zolw", "żółw"), ("Tromsø", "tromso"),
        ("Đường", "duong"), ("kırmızı", "KIRMIZI"), ("İzmir", "izmir"), ("cœur", "coeur"), ("Straße", "strasse"),
        ("Cafe\u0301", "café"), ("שָׁלוֹם", "שלום"), ("مُحَمَّد", "محمد"), ("أحمد", "احمد"), ("كتـاب", "کتاب"),
        ("тему", "тема"), ("Серверами", "сервер"), ("किताब", "किताब"), ("ﾃﾞｰﾀ", "データ"), ("Sil\xadbe", "silbe"),
    ],
)  # fmt: skip
def test_a_word_is_found_and_highlighted_whatever_its_marks(memory, word, query):
    memory.remember(text := f"ß ﬁ: {word}, 12")
    assert texts(memory.search(query)) == [text]
    assert [text[start:end] for start, end in words.matches(text, query)] == [word]


@pytest.mark.parametrize(
    ("word", "other"),
    [("かき", "かぎ"), ("ハン", "パン"), ("दिन", "दान"), ("कल", "काल"), ("ป่า", "ป้า"), ("мой", "мои"), ("война", "воина"), ("тему", "температура")],
)  # fmt: skip
def test_words_that_differ_in_meaning_stay_apart(memory, word, other):
    memory.remember(word), memory.remember(other)
    assert (texts(memory.search(word)), texts(memory.search(other))) == ([word], [other])
    assert words.matches(word, other) == words.matches(other, word) == []


def test_a_part_of_a_persian_word_finds_it(memory):
    memory.remember(books := "کتاب\u200cها")
    assert (texts(memory.search("کتاب")), words.matches(books, "کتاب")) == ([books], [(0, 4)])


def test_a_store_of_the_first_release_is_indexed_again_where_it_needs_it(path):
    version_1.unpack(path)
    # A past revision, and a label, as that release indexed them.
    ((old_id, at),) = sql(
        path,
        "SELECT text_id, since FROM past WHERE text_id NOT IN (SELECT text_id FROM records) "
        "AND archived_reason IS NULL ORDER BY seq LIMIT 1",
    )
    sql(path, f"UPDATE texts SET text = 'Тёмная тема' WHERE id = {old_id}")
    sql(path, f"UPDATE past SET topic = 'Łódź' WHERE text_id = {old_id}")
    sql(path, f"REPLACE INTO fulltext (rowid, body, labels) VALUES ({old_id}, 'тёмная тема', 'łódź')")
    with memgui.open(path) as memory:
        assert ["Αθήνα" in text for text in texts(memory.search("αθηνα"))] == [True]
        for query in ("темную", "lodz"):
            assert texts(memory.search(query, as_of=from_micros(at))) == ["Тёмная тема"]
    assert sql(path, "SELECT count(*) FROM fulltext") == sql(path, "SELECT count(*) FROM texts")


def test_filters_narrow_each_other(memory):
    wanted = memory.remember("one", namespace="shop", topic="Guide > Deploy", tags="a,b", kind="Decision")
    memory.remember("two", namespace="shop", topic="Deployment", tags="ab")
    memory.remember("three", namespace="other", topic="Deploy", tags="a")
    for filters in ({"namespace": "shop", "topic": "deploy"}, {"tag": "b"}, {"kind": "decision"}):
        assert [record.id for record in memory.list(**filters)] == [wanted.id]


def test_sorting(memory, store, clock):
    memory.remember("**banana**", kind="b", intensity=1)
    clock.advance(1)
    memory.remember("cherry", kind="a")
    clock.advance(100)
    memory.remember("apple", kind="c", retention="forever")

    def first_letters(sort):
        return "".join(
            text.strip("*")[0] for text in texts(browsing.find(store, Query(sort=sort, descending=False)))
        )

    assert [first_letters(sort) for sort in ("text", "kind", "changed", "fidelity", "fades")] == [
        "abc",
        "cba",
        "bca",
        "cba",
        "cba",
    ]


def test_highlights_follow_accents_stems_and_unspaced_text():
    def marked(text, query):
        return [text[start:end] for start, end in words.matches(text, query)]

    assert marked("São Paulo is listening", "sao listens") == ["São", "listening"]
    assert marked("服务器在北京的机房", "北京的") == ["北京的"]
    assert marked("C++ and sport", "c++ port") == ["C++"]


def test_a_very_common_prefix_stands_for_its_commonest_words(memory, store, tmp_path, monkeypatch):
    notes = [
        *(f"Testing {n}" for n in range(30)),
        *["Topaz"] * 2,
        {"text": "Tulip", "kind": "flower"},
        "Zebra",
    ]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", notes))
    monkeypatch.setattr(fulltext, "_SAMPLED", len(notes))
    monkeypatch.setattr(fulltext, "_OCCURRENCES_AT_MOST", 20)
    monkeypatch.setattr(fulltext, "_WORDS_FOR_A_PREFIX", 2)

    def found(typed, **filters):
        keys, complete = browsing.matches(store, Query(text=typed, typing=True, **filters))
        return len(keys), complete

    assert found("t", kind="flower") == (1, True)
    assert [found(typed) for typed in ("t", "tu", "z", "test")] == [
        (32, False),
        (1, True),
        (1, True),
        (30, True),
    ]


def test_an_old_memory_is_found_to_share_words_however_common_they_are(memory, store, tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "_SHARING_AT_MOST", 10)
    notes = [
        "staging port heron",
        "staging port",
        *(f"{word} {n}" for n in range(20) for word in ("staging", "port")),
    ]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", notes))

    def closest(*terms):
        with store.read() as tx:
            return texts(browsing.load(store, searching.sharing_most(tx, Query(), terms, 2)).values())

    assert closest("staging", "port") == ["staging port", "staging port heron"]
    assert closest("staging", "port", "heron")[0] == "staging port heron"


@pytest.mark.parametrize("typed", ["common", "co", "✅"])
def test_a_sorted_search_has_every_match_however_many(memory, store, tmp_path, monkeypatch, typed):
    monkeypatch.setattr(searching, "RANKED_AT_MOST", 10)
    notes = [{"text": f"common ✅ {n}", "created_at": f"{2020 - n}-01-01"} for n in range(30)]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [*notes, "other"]))
    assert not browsing.matches(store, Query(text=typed, typing=True)).complete
    keys, complete = browsing.matches(store, Query(text=typed, typing=True, sort="changed"))
    assert (texts(browsing.load(store, keys).values()), complete) == ([one["text"] for one in notes], True)
