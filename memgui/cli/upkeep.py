"""Commands for the store as a whole: checking, compacting, settings and background jobs."""

import click

from memgui.cli.base import Run, command


@command("compact")
def compact(run: Run) -> None:
    """Drop dead links, lower the trust of unused inferences, and shrink the store."""
    from memgui.memories.compact import compact

    with run.progress() as progress:
        result = compact(run.store, progress)
    run.emit(result, result.message)


@command("doctor")
def doctor(run: Run) -> None:
    """Check the store, its index, its sources and its backups. Exits with 1 if anything is damaged."""
    from memgui.doctor import examine_file
    from memgui.errors import DamagedStoreError
    from memgui.model import CLI_USER

    with run.progress() as progress:
        diagnosis = examine_file(run.store_path, CLI_USER, progress)
    run.emit(diagnosis, diagnosis.message)
    if not diagnosis.sound:
        raise DamagedStoreError(next(one.finding for one in diagnosis.checks if one.level == "fault"))


@command("config")
@click.argument("name", required=False)
@click.argument("value", required=False)
def config(run: Run, name: str | None, value: str | None) -> None:
    """Show all settings or one, or set one."""
    from memgui.cli import render
    from memgui.store import config

    if name and value is not None:
        with run.progress() as progress:
            config.save(run.store, {name: value}, progress)
    shown = config.read(run.store).flat(name)
    run.emit(shown, lambda: render.table((key, render.setting(one)) for key, one in shown.items()))


@command("jobs")
@click.option("--run", "run_due", is_flag=True, help="First run those that are due, as the window does.")
def jobs(run: Run, run_due: bool) -> None:
    """Show the background jobs: their last result and next run."""
    from memgui.background import schedule
    from memgui.cli import render
    from memgui.domain import phrases
    from memgui.errors import MemguiError

    with run.progress() as progress:
        runs = [
            schedule.run(run.store, name, progress=progress) for name in schedule.due(run.store) if run_due
        ]
    found = schedule.jobs(run.store)
    rows = (
        (job.title, f"next {phrases.relative(job.next_at)}" if job.next_at else "off", job.last_result)
        for job in found
    )
    run.emit({"jobs": found}, lambda: render.table(rows))
    if failed := next((one for one in runs if one and one.failed), None):
        raise MemguiError(failed.message)
