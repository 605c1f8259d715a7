"""`uno sweep`: a grid of training runs from one TOML file. torch loads only when a run starts."""

import json
from pathlib import Path

import click

from uno_env import train as training
from uno_env.agents.arena.commands import worker_flags
from uno_env.errors import UnoError, printable
from uno_env.train.sweep.grid import RUNS, read_sweep


@click.command()
@click.argument("file", metavar="SWEEP.toml")
@click.option(
    "--out", metavar="DIR", help="Runs here go on.  [default: sweeps/ and the file's name]"
)
@click.option("--dry-run", is_flag=True, help="Check the file and list the runs.")
@worker_flags
def sweep(
    file: str, out: str | None, dry_run: bool, workers: int | None, ray: str | None, as_json: bool
) -> None:
    """Train over a grid of seeds, settings and rule options.

    The file is a training config with a [grid] table, which lists values for any of its keys.
    One ships, by the name baselines: every algorithm, for five minutes with each of three seeds.

    Each run is a folder under runs/ in --out. All copy your code as the sweep starts, so you can
    edit it meanwhile. On Ray, a folder comes back only when its run ends, so a run that was
    interrupted starts again.

    Without eval_every, a curve has a point every twentieth of the steps, or every 100,000 steps
    for each of the minutes. The nth mark in the picture is the mean of the seeds' nth points, and
    the last mark that of their last.
    """
    folder = Path(out).expanduser() if out else Path("sweeps", Path(file).stem)
    jobs = read_sweep(file, folder)
    if dry_run:
        runs = [job.config.to_dict() for job in jobs]
        click.echo(
            json.dumps(runs) if as_json else "\n".join(printable(run["out"]) for run in runs)
        )
        return
    training.train  # noqa: B018 (refuses here if the train extra is missing)
    from uno_env._support.locking import results_folder
    from uno_env.agents.external.output import print_json, results_only
    from uno_env.train.sweep.running import run_all
    from uno_env.train.sweep.summary import print_summary, summarise

    with results_folder(folder, RUNS), results_only():
        (folder / RUNS).mkdir(exist_ok=True)
        failures = dict(run_all(jobs, workers, ray))
        done = [job for job in jobs if job.folder not in failures]
        summary = summarise(done, folder)
        if as_json:
            print_json(summary)
    if done and not as_json:
        print_summary(summary, folder)
    if failures:
        failed, reason = next(iter(failures.items()))
        raise UnoError(f"{len(failures)} of {len(jobs)} runs failed, {failed} with: {reason}")
