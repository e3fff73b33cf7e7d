"""For each kind of proposal, the least that leads to one."""

from datetime import timedelta

from memgui.access import agent_proposals, agent_writes
from memgui.model import Link
from memgui.util import times
from tests.support import write_jsonl

SAMPLES = {}
"""By kind. Each takes the person's memory, an agent's store and a folder."""


def sample(fill):
    SAMPLES[fill.__name__] = fill
    return fill


def ago(days):
    return times.now() - timedelta(days)


@sample
def secret(memory, agent, folder):
    memory.remember("The password is tulip44")


@sample
def conflict(memory, agent, folder):
    memory.remember("Staging listens on port 5432", created_at=ago(9))
    memory.remember("Staging listens on port 5433", created_at=ago(1))


@sample
def correction(memory, agent, folder):
    memory.remember("The product cache lasts 10 minutes")
    memory.remember("CORRECTION: the product cache lasts 5 minutes")


@sample
def outdated(memory, agent, folder):
    memory.remember("Status as of 2020-01-20: half done")


@sample
def superseded(memory, agent, folder):
    memory.remember(
        "Ana owns billing", links=[Link("supersedes", memory.remember("Ask Bob about invoices").id)]
    )


@sample
def replaced_config(memory, agent, folder):
    memory.remember("Use uv", links=[Link("supersedes", memory.remember("Set up the project with pip").id)])


@sample
def duplicate(memory, agent, folder):
    memory.remember("Tests need Redis"), memory.remember("Tests need Redis")


@sample
def similar(memory, agent, folder):
    for word in ("and", "or"):
        memory.remember(f"Deploys need approval from Ann {word} Bob.")


@sample
def agent_rewrite(memory, agent, folder):
    agent_writes.update(
        agent, memory.remember("Deploy on Tuesdays").id, {"text": "Deploy on Mondays", "tags": ["ops"]}
    )


@sample
def agent_archive(memory, agent, folder):
    agent_proposals.file(agent, "agent_archive", [memory.remember("Deploy on Tuesdays")], {}, "It is wrong")


@sample
def agent_merge(memory, agent, folder):
    ids = [memory.remember(text).id for text in ("Ana likes tea", "Her desk is upstairs")]
    agent_proposals.propose(agent, "merge", ids, "Ana likes tea, and sits upstairs", None)


@sample
def agent_summary(memory, agent, folder):
    ids = [memory.remember(text).id for text in ("Ana likes tea", "Her desk is upstairs")]
    agent_proposals.propose(agent, "summary", ids, "Notes on Ana", None)


@sample
def summary(memory, agent, folder):
    said = {"type": "journal", "text": "We decided that billing moves to Postgres."}
    memory.import_files(write_jsonl(folder / "said.jsonl", [said]))


@sample
def promote(memory, agent, folder):
    memory.remember("The outage began with a full disk", layer="episodic", recall_count=3, created_at=ago(2))


@sample
def session_rollup(memory, agent, folder):
    for days, text in enumerate(("Fixed the login", "Wrote a parser", "Moved to Postgres")):
        memory.remember(text, kind="session_summary", created_at=ago(days))


@sample
def noise(memory, agent, folder):
    for text in ("Lunch was late", "The printer jammed", "Rain all day"):
        memory.remember(
            text, topic="office", origin="agent", trust=0.4, layer="episodic", created_at=ago(900)
        )


@sample
def stale_progress(memory, agent, folder):
    memory.remember("Half of the parser is written", kind="progress", created_at=ago(30))


@sample
def stale_inferred(memory, agent, folder):
    memory.remember("Probably likes jazz", origin="inferred", trust=0.2, created_at=ago(30))
