"""A topic file whose index line was part of a secret memory, as a table's row, becomes as secret."""

from msgspec.structs import replace

from memgui.model import Create, Edit, Secrecy, Update, secrecy_rank
from memgui.sources.sync.baseline import Baseline


def marked(before: Baseline, edits: list[Edit]) -> list[Edit]:
    """The same edits, with the secrecy of each index line that a memory gains."""
    concealed = sorted(
        (record for record in before.records.values() if record.secrecy != "public"),
        key=lambda record: secrecy_rank(record.secrecy),
    )
    levels = {line.strip(): record.secrecy for record in concealed for line in record.text.split("\n")}

    def raised(line: object, own: Secrecy) -> Secrecy:
        return max(own, levels.get(str(line), own), key=secrecy_rank)

    def mark(edit: Edit) -> Edit:
        if isinstance(edit, Create) and (line := edit.record.metadata.get("index_line")):
            return replace(edit, record=replace(edit.record, secrecy=raised(line, edit.record.secrecy)))
        if isinstance(edit, Update) and (line := edit.changes.get("metadata", {}).get("index_line")):
            record = before.records[edit.record_id]
            if line != record.metadata.get("index_line"):
                return replace(edit, changes={**edit.changes, "secrecy": raised(line, record.secrecy)})
        return edit

    return list(map(mark, edits)) if levels else edits
