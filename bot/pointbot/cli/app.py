"""The `pointbot` command."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from pointbot.cli.command import Command, Group
from pointbot.cli.demo import demo
from pointbot.cli.doctor import doctor
from pointbot.cli.effort import effort
from pointbot.cli.estimate import estimate
from pointbot.cli.evaluate import evaluate
from pointbot.cli.forecast import forecast
from pointbot.cli.init import init
from pointbot.cli.inspect import inspect
from pointbot.cli.output import explain
from pointbot.cli.plan import plan
from pointbot.cli.remove import forget, undo
from pointbot.cli.report import report
from pointbot.cli.run import backfill, run
from pointbot.cli.sandbox import sandbox
from pointbot.cli.session import chosen_config
from pointbot.cli.sprint import sprint
from pointbot.cli.status import status
from pointbot.cli.train import rollback, train
from pointbot.errors import PointbotError, Stopped
from pointbot_estimators.errors import EstimatorError

# What a shell reports for a process that SIGTERM ended.
_TERMINATED = 143
_OBJECTS_PER_COLLECTION = 20_000

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(group: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(cls=Command, rich_help_panel=group)(command)


_add("Try it, with no account", demo, report, evaluate, inspect, sandbox)
_add("Run it on Jira", init, doctor, train, run, backfill, estimate, status)
_add("Take it back", rollback, undo, forget)
_add("Plan", forecast, plan, sprint)
app.add_typer(effort, name="effort", cls=Group, rich_help_panel="Plan")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"pointbot {version('pointbot')}")
        raise typer.Exit


@app.callback()
def _root(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The settings, instead of ./pointbot.toml."),
    ] = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Suggests story points on Jira issues, and forecasts release dates and costs.

    Example: pointbot demo
    """
    chosen_config.set(config)


def tune_process() -> None:
    """Call it before NumPy is imported."""
    # The matrices are small, and on a busy machine BLAS's threads spin for many times the work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for cycles among all that libraries import took a tenth of a command's time.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream on Windows cannot encode every title.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="pointbot")
    except (PointbotError, EstimatorError) as error:
        typer.echo(f"Error: {explain(error)}", err=True)
        sys.exit(1)
    except Stopped:
        typer.echo("Stopped before the work was done. Run the command again to finish.", err=True)
        sys.exit(_TERMINATED)
