import os
import re
import shutil
import subprocess
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgui.formats.markdown import Reader
from tests.support import SHARED, needs_samples, texts, write


def read(path):
    return [entry.values for entry in Reader().read(path, path.name)]


@pytest.fixture
def pieces(tmp_path):
    return lambda text, name="MEMORY.md": [one["text"] for one in read(write(tmp_path / "app" / name, text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- one\n  - child\n    - grandchild\n* two\n", ["one\n- child\n  - grandchild", "two"]),
        ("First paragraph\nover two lines.\n\nSecond.\n", ["First paragraph\nover two lines.", "Second."]),
        ("Build it so\n\n```sh\n# not a heading\n\n- not a bullet\n```\n", None),
        ("The ports.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n", None),
        ("Before a release:\n\n- tag it\n- push it\n", None),
        ("1. Stop it\n2. Copy it\n\n```\ncp a b\n```\n\n3. Start it\n", None),
        ("Use transactions.\n\n**Why:** a sync lost data.\n", None),
        ("<!-- a comment\nover lines -->\nDocs: https://example.com/a:b\n", ["Docs: https://example.com/a:b"]),
        ("See [the guide][g].\n\n[g]: https://example.com\n", None),
        ("- same six first words here now a\n- same six first words here now b\n- 金曜日は休み\n- [ ] open\n",
         ["same six first words here now a", "same six first words here now b", "金曜日は休み", "[ ] open"]),
        ("1. **Use UTC**\n   - Why: bugs\n2. **Pin versions**\n   - Why: drift\n", ["**Use UTC**\n- Why: bugs", "**Pin versions**\n- Why: drift"]),
        ("Uses Debian\n§\nTwo\n\nparagraphs", ["Uses Debian", "Two\n\nparagraphs"]),
        ("# Rules\n\n## Never push straight to main\n", ["Never push straight to main"]),
        ("---\n# Title\n---\n- one\n", ["one"]),
        ("## Never do\n\n- Push to main without a review.\n- Commit keys.\n", None),
        ("Before a release, check all of the following.\n\n- tag it\n- push it\n", None),
        ("- unrelated\n\n<details><summary>Legacy</summary>\n\nOld way.\n\n</details>\n", ["unrelated", "Old way."]),
        ("# Signs\nThe sign:\n```\n§\n```\n", ["The sign:\n```\n§\n```"]),
        ("-\xa0one\n-\xa0two\n", ["one", "two"]),
        ("", []),
        ("## Avoid\n- var\n- eval\n\nStaging is up.\n\n| a |\n|---|\n| 1 |\n", ["## Avoid\n- var\n- eval", "Staging is up.", "| a |\n|---|\n| 1 |"]),
        ("## Why pnpm?\nDisk space.\n\nWe use Postgres.\n\n- Ship on Tuesdays.\n", ["Disk space.", "We use Postgres.", "Ship on Tuesdays."]),
        ("## Why pnpm?\n- speed\n- space\n\nWe use Postgres.\n", ["- speed\n- space", "We use Postgres."]),
        ("**Last updated: 2025-03-01**\n\n- Use pnpm.\n- Never push.\n", ["**Last updated: 2025-03-01**", "Use pnpm.", "Never push."]),
        ("**Step 1: Install**\n\n- Use pnpm.\n- Never npm.\n", None),
        ("It is May.\n\nAll of these repos need Docker.\n\nIt takes an hour to deploy.\n", ["It is May.", "All of these repos need Docker.", "It takes an hour to deploy."]),
        ("Each repo has a Makefile.\n\nAll of these repos need Docker.\n\nIt takes a flag.\n", None),
        ("## Rules\n1. Use pnpm.\n2. Never push.\n", ["Use pnpm.", "Never push."]),
        ("## Rules\n1. Lint.\n2. Then push.\n", ["1. Lint.\n2. Then push."]),
        ("- Use tabs. <!-- off:\n\n# Old\n- Push freely.\n\n-->\n- Never push.\n", ["Use tabs. <!-- off:\n\n# Old\n- Push freely.\n\n-->", "Never push."]),
        ("- Type `<!--` first.\n- Then a --> b.\n", ["Type `<!--` first.", "Then a --> b."]),
        ("-----BEGIN PGP MESSAGE-----\nVersion: 1\n\nmadeUp\n=abcd\n-----END PGP MESSAGE-----\n\nNext.\n", ["-----BEGIN PGP MESSAGE-----\nVersion: 1\n\nmadeUp\n=abcd\n-----END PGP MESSAGE-----", "Next."]),
        ("Version 4 is out\n\n> Old files work.\n\n> Frozen until May.\n", ["Version 4 is out", "> Old files work.", "> Frozen until May."]),
        ("1. Stop\n2. Start\n\n- Be brief.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n", ["1. Stop\n2. Start", "Be brief.", "| a | b |\n|---|---|\n| 1 | 2 |"]),
        ("Staging runs on port 8081.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n<p>Hello</p>\n", ["Staging runs on port 8081.", "| a | b |\n|---|---|\n| 1 | 2 |", "<p>Hello</p>"]),
        ("**Never push to main.**\n\nIt is fine to rebase.\n", ["**Never push to main.**", "It is fine to rebase."]),
        ("**Later:**\n2. Ask them\n   - by mail\n\n3. Tag it\n", ["**Later:**\n2. Ask them\n   - by mail", "3. Tag it"]),
        ("1. Stop it\n  - gently\n\n2. Start it\n- at once\n", None),
        ("Use [it][g].\n\nSee [it][g].\n\n[g]: https://example.com\n", ["Use [it][g].", "See [it][g].", "[g]: https://example.com"]),
        ("One\n@README\n- @docs/a.md\n- @types/node\n- two\n</rules>\n", ["One", "@types/node", "two"]),
        ("<rules>\n    <rule if=\"a\">\n        - one\n        - two\n    </rule>\n</rules>\n", ["one", "two"]),
        ("Read these:\n@a.md\n\nUnrelated.\n", ["Read these:", "Unrelated."]),
        ("Do not:\n<rules>\n- push\n- tag\n</rules>\n", ["Do not:\n- push\n- tag"]),
        ("<Never push to main>\n\n<https://example.com>\n", ["<Never push to main>", "<https://example.com>"]),
        ("```\n@a.md\n<rules>\n```\n", None),
        ("<table>\n<tr><td>a</td></tr>\n</table>\n", None),
        ("---\na: 1\n---\n\n---\nb: 2\n---\nText.\n", ["Text."]),
        ("---\na: 1\n---\n\n---\nNote: mind the gap\n\n---\n", ["Note: mind the gap"]),
    ],
)  # fmt: skip
def test_splitting(pieces, text, expected):
    """None means that the text is one memory."""
    assert pieces(text) == ([text.strip()] if expected is None else expected)


def test_a_deep_list_or_a_long_paragraph_takes_no_neighbour_with_it(pieces):
    deep = "".join(f"{'  ' * level}- level {level}\n" for level in range(100))
    assert pieces(f"{deep}- next\n\nLast.\n")[1:] == ["next", "Last."]
    assert pieces(f"{'word ' * 1000}\n---\n- next\n")[1:] == ["next"]


def test_short_fragments_are_one_memory_only_in_an_instruction_file(pieces):
    stack, rules = "## Stack\n- React 19\n- Postgres\n- Redis\n", "## Rules\n- Never force-push\n- Use pnpm\n"
    assert pieces(stack + rules, "CLAUDE.md.sample") == [
        "- React 19\n- Postgres\n- Redis",
        "Never force-push",
        "Use pnpm",
    ]
    assert (
        len(pieces(stack)) == len(pieces(stack.replace("Stack", "Gemini Added Memories"), "GEMINI.md")) == 3
    )


def test_a_list_of_fragments_takes_no_other_block_with_it(pieces):
    text = "## Stack\n- React\n- Redis\n\nNever push to main.\n\nTools:\n- pnpm\n"
    assert pieces(text, "CLAUDE.md") == ["- React\n- Redis", "Never push to main.", "Tools:\n- pnpm"]


def test_the_heading_path_is_the_topic(tmp_path):
    found = read(write(tmp_path / "a.md", "top\n# A\n## B\n### C\none\n## D\ntwo\n\nE\n=\nthree\n"))
    assert [one.get("topic") for one in found] == [None, "A > B > C", "A > D", "E"]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "shop" / "memory"
    index = "# Index\n## Feedback\n- [Use pnpm](feedback_pnpm.md) — npm breaks the lockfile\n- [Gone](gone.md) — lost\n- A plain fact\n"
    write(folder / "MEMORY.md", index)
    front = "name: feedback-pnpm\ndescription: Install with pnpm, see PR #44\nmetadata:\n  type: feedback\n  modified: 2026-10-06T10:00:00.000Z"
    write(folder / "feedback_pnpm.md", f"---\n{front}\n---\nnpm rewrites it.\n\n- one\n- two\n")
    write(folder / "unlisted.md", "---\nname: Release plan\ntype: project\n---\nFirst.\n\nSecond.\n")
    return folder


def test_a_memory_folder(memory, folder):
    assert memory.import_files(folder).imported == 4
    (topic,) = memory.search("lockfile")
    assert (topic.title, topic.text, topic.topic) == (
        "Install with pnpm, see PR #44",
        "npm rewrites it.\n\n- one\n- two",
        "Index > Feedback",
    )
    assert (topic.namespace, topic.origin, topic.retention, topic.date_estimated) == (
        "shop",
        "agent",
        "forever",
        False,
    )
    assert topic.updated_at == datetime(2026, 10, 6, 10, tzinfo=UTC)
    assert memory.search("second")[0].title == "Release plan"
    assert texts(memory.list(source="MEMORY.md")) == ["[Gone](gone.md) — lost", "A plain fact"]


def test_an_index_brings_its_topic_files_and_nothing_outside_its_folder(memory, folder):
    write(folder.parent / "private.md", "not for import")
    write(
        folder / "MEMORY.md", (folder / "MEMORY.md").read_text(encoding="utf-8") + "- [Up](../private.md)\n"
    )
    assert memory.import_files(folder / "MEMORY.md").imported == 4
    assert memory.import_files(folder).imported == 1


def test_a_cursor_rule_with_invalid_yaml_is_one_memory(tmp_path):
    text = "---\ndescription: Type hints\nglobs: **/*.py\nalwaysApply: false\n---\n- one\n- two\n"
    (rule,) = read(write(tmp_path / "app" / ".cursor" / "rules" / "python.mdc", text))
    assert (rule["title"], rule["metadata"]["globs"], rule["namespace"], rule["origin"]) == (
        "Type hints",
        "**/*.py",
        "app",
        "user",
    )


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (".claude/CLAUDE.md", ("user", "default", "user", "semantic", "forever")),
        ("code/shop/AGENTS.md", ("repository", "shop", "user", "semantic", "forever")),
        ("code/shop/USER.md", ("user", "shop", "agent", "semantic", "forever")),
        ("code/shop/memory/2026-01-31-sprint.md", ("repository", "shop", "agent", "episodic", "standard")),
        (".openclaw/workspace/MEMORY.md", ("user", "default", "agent", "semantic", "standard")),
        (
            ".claude/projects/{slug}-code-my-app/memory/MEMORY.md",
            ("repository", "my_app", "agent", "semantic", "standard"),
        ),
    ],
)
def test_what_a_files_place_says(memory, home, file, expected):
    (home / "code" / "my_app").mkdir(parents=True)
    memory.import_files(
        write(
            home / file.format(slug=re.sub(r"[^A-Za-z0-9]", "-", str(home.resolve()))),
            "- Tests need Redis.\n",
        )
    )
    (record,) = memory.list()
    assert (record.scope, record.namespace, record.origin, record.layer, record.retention) == expected


def test_a_moved_projects_name_comes_from_its_transcripts(home):
    project = home / ".claude" / "projects" / "-srv-gone-my-app"
    write(project / "a.jsonl", 'torn\n{"cwd": "/srv/gone/my_app"}\n')
    assert read(write(project / "memory" / "MEMORY.md", "- fact\n"))[0]["namespace"] == "my_app"


def test_dates_come_from_front_matter_then_the_name_then_an_estimate(tmp_path):
    def dated(name, text):
        os.utime(file := write(tmp_path / name, text), (1_700_000_000, 1_700_000_000))
        (values,) = read(file)
        return str(values["created_at"].date()), values.get("date_estimated", False)

    assert dated("2026-01-31.md", "---\ncreated: 3 March 2025\n---\ntext") == ("2025-03-03", False)
    assert dated("2026-01-31.md", "text") == ("2026-01-31", False)
    assert dated("notes.md", "---\ndate: someday\n---\ntext") == ("2023-11-14", True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_each_line_is_dated_by_its_commit(tmp_path):
    file = tmp_path / "repo" / "docs" / "notes.md"

    def commit(text, date):
        write(file, text)
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "notes", f"--date={date}T12:00Z"]):
            subprocess.run(
                ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *command],
                cwd=file.parents[1],
                check=True,
            )

    commit("- old\n", "2024-01-01")
    commit("- old\n- newer\n", "2025-06-01")
    found = read(write(file, "- uncommitted\n- old\n- newer\n"))
    assert [one.get("date_estimated") or one["created_at"].year for one in found] == [True, 2024, 2025]
    assert found[0]["namespace"] == "repo"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = "---\ntags: a, b\n---\n# Café\n\n- São Paulo — “quoted”\n  - naïve child\n- second\n"
    (file := tmp_path / "notes.md").write_text(text, encoding=encoding, newline=newline)
    assert [(one["text"], one["topic"], one["tags"]) for one in read(file)] == [
        ("São Paulo — “quoted”\n- naïve child", "Café", ("a", "b")),
        ("second", "Café", ("a", "b")),
    ]


def words_in(value):
    return Counter(re.findall(r"[^\W\d_]+", value))


def words_kept(found):
    def strings(value):
        if isinstance(value, dict):
            return " ".join(f"{key} {strings(inner)}" for key, inner in value.items())
        return " ".join(map(strings, value)) if isinstance(value, list | tuple) else str(value)

    return words_in(
        strings([[one.get(name, "") for name in ("text", "title", "topic", "metadata")] for one in found])
    )


LINES = [
    "# {}",
    "## {}",
    "#### {}",
    "- {}",
    "  - {}",
    "1. {}",
    "{}",
    "{}:",
    "",
    "",
    "```",
    "---",
    "> {}",
    "| {} |",
    "|---|",
    "    {}",
    "<!-- {}",
    "-->",
    "[{}]: x",
    "===",
    "<{}>",
    "</{}>",
    "@{}.md",
    "  - @{}.md",
    "<details><summary>{}</summary>",
]


@given(
    st.lists(st.sampled_from(LINES), max_size=14),
    st.sampled_from(["MEMORY.md", "CLAUDE.md", "2026-01-01.md"]),
)
def test_no_word_of_any_markdown_is_lost(tmp_path, lines, name):
    text = "\n".join(
        line.format(f"word{letter}") for line, letter in zip(lines, "abcdefghijklmn", strict=False)
    )
    text += "\n"
    found = read(write(tmp_path / name, f"start\n\n{text}"))
    assert words_in(text).keys() <= words_kept(found).keys()


@needs_samples
def test_the_samples_import_whole_and_once(memory):
    samples = SHARED / "samples" / "agent-files"
    memory.import_files(samples)
    for project in (one for one in samples.iterdir() if one.is_dir()):
        files = [one for one in project.rglob("*") if re.search(r"\.mdc?(\.sample)?$", one.name)]
        stored = [
            {name: getattr(one, name) for name in ("text", "title", "topic", "metadata")}
            for one in memory.list(source=str(project))
        ]
        written = words_in("\n".join(file.read_text(encoding="utf-8") for file in files))
        assert written - words_kept(stored) == {}, project.name
    assert len(memory.list(source=str(samples / "recommendarr"))) == 16
    again = memory.import_files(samples)
    assert (again.imported, again.updated, again.step) == (0, 0, None)
    assert {proposal.kind for proposal in memory.consolidate()} <= {"outdated"}
