"""How the files beside this one were made, with release 0.1.0. They must open for good: never make them anew.

`expected.json` is what that release read from the store, and what the linked files said.
"""

import gzip
import json
import os
import shutil
import sys
from pathlib import Path

import msgspec

import memgui
from memgui.backup import keys

HERE, HOME = Path(__file__).parent, Path("/tmp/version-1")
PASSPHRASE = "version one"
TOKEN = "ghp_" + "Zq7w" * 9
NOTES = ".claude/projects/-tmp-version-1-shop/memory"
FILES = {
    "shop/CLAUDE.md": f"""# Shop

## Rules

- Tests need Redis running on the usual port.
- Staging listens on port 5433.
- npm test
- The courier contract ends with the last day of March.
- Deploy with GITHUB_TOKEN={TOKEN} from CI.
- Invoices are sent on the first of the month.

## Servers

The build server is restarted every night.
@servers.md

## Prices

The wholesale margin is forty percent.

<pricing-rules>
Rounded up
</pricing-rules>

| Tier | Discount |
|---|---|
| Gold | 12% |

## Audit

The ledger is closed on the last working day.

<audit-scope>
Europe only
</audit-scope>

| Year | Auditor |
|---|---|
| 2025 | External |

## Suppliers

The quince supplier was dropped after the recall.

<supplier-notes>
Marmalade withdrawn
</supplier-notes>

| Supplier | Replacement |
|---|---|
| Quinceworks | Pearworks |
""",
    f"{NOTES}/MEMORY.md": "- [Deploys](deploys.md) — on Tuesdays\n- [Merger](merger.md) — talks are under way\n",
    f"{NOTES}/deploys.md": "---\nname: Deploys\ntype: project\n---\nDeploys go out on Tuesdays.\n",
    f"{NOTES}/merger.md": "---\nname: Merger\ntype: project\n---\nMerger talks with the bakery are under way.\n",
}
IMPORTED = [
    {"text": "The office plants are watered on Fridays."},
    {"text": "The office plants are watered on Fridays"},
    {"text": "Backups are kept for 30 days.", "created_at": "2026-01-01"},
    {"text": "Backups are kept for 90 days.", "created_at": "2026-06-01"},
    {"text": "Το γραφείο είναι στην Αθήνα."},
    {"type": "journal", "text": "Which port does staging use?", "session_id": "monday"},
    {"type": "journal", "text": "Port 5433.", "session_id": "monday", "speaker": "assistant"},
    {"type": "journal", "text": "Shall the old tax return be filed again?", "session_id": "tuesday"},
    {"type": "journal", "text": "yes", "session_id": "tuesday"},
]


def fill(memory, model):
    def having(words):
        return next(one.id for one in memory.list() if words in one.text)

    sources, rules = memory.sources(), HOME / "shop/CLAUDE.md"
    sources.add(HOME / "shop")
    memory.import_files(HOME / "notes.jsonl")
    typed = memory.remember("The VPN listens on port 1194", topic="network", field="port", tags=["vpn"])
    memory.edit(typed.id, text="The VPN listens on port 443")
    memory.remember("The logo is attached", attachments=[HOME / "logo.txt"])
    memory.archive(memory.remember("An archived note").id, "no longer needed")
    memory.recall("VPN")
    memory.edit(having("Staging listens"), text="Staging listens on port 6000.")
    sources.write_back()
    usual = rules.read_text()
    for text in (usual + "- A rule of another branch.\n", usual) * 2:
        rules.write_text(text)
        sources.sync()
    for words in ("wholesale margin", "Merger talks"):
        memory.edit(having(words), secrecy="secret")
    memory.hold(having("ledger is closed"), "the audit")
    memory.forget(having("courier"), having("npm test"), confirm=True)
    memory.forget(session="tuesday", confirm=True)
    memory.approve(next(one.id for one in memory.consolidate() if one.kind == "secret"))
    sources.write_back()
    memory.forget(having("quince"), confirm=True)
    sources.discard()  # the block stays in the file
    memory.edit(having("Invoices"), text="Invoices are sent on the second of the month.")  # and this waits
    memory.index(model)
    memory.consolidate()


def main(model):
    os.environ["HOME"], keys.MEMORY_KIB = str(HOME), 1024
    (HOME / "shop/.git").mkdir(parents=True)
    others = {"notes.jsonl": "".join(json.dumps(one) + "\n" for one in IMPORTED), "logo.txt": "a logo"}
    for name, text in (FILES | others).items():
        (HOME / name).parent.mkdir(parents=True, exist_ok=True)
        (HOME / name).write_text(text)
    with memgui.open(HOME / "data/memory.db", actor="user") as memory:
        fill(memory, shutil.copytree(model, HOME / "model"))
        shutil.copy(memory.backup(HOME / "backups", PASSPHRASE), HERE / "backup.memgui")
        expected = {
            "records": memory.list(state="all"),
            "history": memory.history(),
            "journal": memory.journal(),
            "proposals": memory.proposals(),
            "versions": [one for place in ("shop/CLAUDE.md", NOTES) for one in memory.sources().versions(HOME / place)],
            "files": {name: (HOME / name).read_text() for name in FILES | others},
        }  # fmt: skip
    (HERE / "expected.json").write_bytes(msgspec.json.encode(expected) + b"\n")
    (HERE / "memory.db.gz").write_bytes(gzip.compress((HOME / "data/memory.db").read_bytes()))
    shutil.copy(HOME / "data/memory.db-private/tombstones.json", HERE)


if __name__ == "__main__":
    main(sys.argv[1])
