import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgui import browsing, words
from memgui.model import Query
from memgui.store import fulltext, ordering, searching
from tests.support import texts, write_jsonl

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


@pytest.mark.parametrize("word", ["staging", "deployment", "running", "invoices"])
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


@pytest.mark.parametrize(("typed", "numpy_from"), [("common", 10**6), ("co", 5), ("✅", 5)])
def test_a_sorted_search_has_every_match_however_many(
    memory, store, tmp_path, monkeypatch, typed, numpy_from
):
    monkeypatch.setattr(searching, "RANKED_AT_MOST", 10)
    monkeypatch.setattr(ordering, "_NUMPY_FROM", numpy_from)
    notes = [{"text": f"common ✅ {n}", "created_at": f"{2020 - n}-01-01"} for n in range(30)]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [*notes, "other"]))
    assert not browsing.matches(store, Query(text=typed, typing=True)).complete
    keys, complete = browsing.matches(store, Query(text=typed, typing=True, sort="changed"))
    assert (texts(browsing.load(store, keys).values()), complete) == ([one["text"] for one in notes], True)
