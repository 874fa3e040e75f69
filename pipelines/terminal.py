"""What the user sees: progress while a command runs, and a funnel when a build ends."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console
from rich.table import Table

from ..corpus.places import Place, sizes

if TYPE_CHECKING:
    from ..corpus.manifest import Manifest
    from ..corpus.units import Unit

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_REASONS, _MOST_FILES = 8, 10
CAUSES = {
    "not_html": "not HTML",
    "http_status": "HTTP status",
    "other_language": "screened out as another language",
    "no_text": "no text",
    "not_text": "not a text file",
}
_messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    """File names and archive headers come from anywhere, so they must not steer the terminal."""
    _messages.print(_CONTROL.sub("\ufffd", message))


def show(answer: str) -> None:
    print(_CONTROL.sub("\ufffd", answer))


def say_each(heading: str, lines: Sequence[str]) -> None:
    for line in lines[:_MOST_FILES]:
        say(f"{heading}: {line}")
    if len(lines) > _MOST_FILES:
        say(f"{heading}: {len(lines) - _MOST_FILES} more")


def _bar(*columns: progress.ProgressColumn) -> progress.Progress:
    start = progress.SpinnerColumn(), progress.TextColumn("{task.description}"), progress.BarColumn()
    end = progress.TimeRemainingColumn(), progress.TextColumn("left")
    hidden = not _messages.is_terminal
    return progress.Progress(*start, *columns, *end, console=_messages, transient=True, disable=hidden)


@contextmanager
def reading_progress(units: Mapping[str, "Unit"], staged: Place, finishing: str) -> Iterator[None]:
    """Watches for the file that the workers stage for each unit, so it works on any runner."""
    stop, by_count = threading.Event(), any(unit.input.is_remote and not unit.input.size for unit in units.values())
    weights = {name: 1 if by_count else unit.size for name, unit in units.items()}

    def watch() -> None:
        task, done, took = bar.add_task("Reading", total=sum(weights.values())), set(), 0.0
        while len(done) < len(weights) and not stop.wait(0.25 + 20 * took):
            started = time.monotonic()
            with suppress(OSError):
                done = weights.keys() & sizes(staged)
            took = time.monotonic() - started
            bar.update(task, completed=sum(weights[name] for name in done))
        bar.update(task, description=finishing)

    in_bytes = progress.DownloadColumn(), progress.TransferSpeedColumn()
    with _bar(*([progress.MofNCompleteColumn()] if by_count else in_bytes)) as bar:
        if not bar.disable:
            threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stop.set()


@contextmanager
def step_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A function of (stage, step, steps) that draws a bar for each stage."""
    tasks = {}

    def update(stage: str, step: int, steps: int) -> None:
        if stage not in tasks:
            tasks[stage] = bar.add_task(stage, total=steps)
        bar.update(tasks[stage], completed=step)

    with _bar(progress.MofNCompleteColumn()) as bar:
        yield update


def show_funnel(manifest: "Manifest") -> None:
    counts = manifest.counts
    table = Table("", "", "", box=None, show_header=False, pad_edge=False)
    table.columns[1].justify = table.columns[2].justify = "right"

    def row(name: str, count: int, style: str = "") -> None:
        table.add_row(name, f"{count:,}", f"{count / max(counts.records, 1):.1%}", style=style)

    row("records", counts.records, "bold")
    if counts.skipped:
        row("skipped", sum(counts.skipped.values()), "bold")
    for cause, count in counts.skipped.items():
        row(f"  {CAUSES.get(cause, cause)}", count)
    row("dirty", counts.dirty, "bold")
    for reason, count in list(counts.reasons.items())[:_MOST_REASONS]:
        row(f"  {reason}", count)
    if len(counts.reasons) > _MOST_REASONS:
        table.add_row(f"  and {len(counts.reasons) - _MOST_REASONS} more in manifest.json")
    row("clean", counts.clean, "bold green")
    Console().print(table)
    damaged = [f"{shard.unit.input.path}, {place}" for shard in manifest.shards for place in shard.ledger.damage]
    say_each("Damaged", damaged)
    say_each("Unreadable, and left for the next build", list(manifest.unreadable.values()))
