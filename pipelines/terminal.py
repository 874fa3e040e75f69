"""What the user sees: progress while a command runs, and a funnel when a build ends."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from ..corpus.manifest import Manifest

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_REASONS, _MOST_FILES = 8, 10
_CAUSES = {
    "not_html": "not HTML",
    "http_status": "HTTP status",
    "other_language": "screened out as another language",
    "no_text": "no text",
}
_messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    """File names and archive headers come from anywhere, so they must not steer the terminal."""
    _messages.print(_CONTROL.sub("\ufffd", message))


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
def reading_progress(outputs: Sequence[tuple[Path, int]], finishing: str) -> Iterator[None]:
    """Watches for the files that the workers stage, each standing for so many bytes, so it works on any runner."""
    stop = threading.Event()

    def watch() -> None:
        waiting = [(path, size) for path, size in outputs if not path.exists()]
        whole = sum(size for _, size in waiting)
        task = bar.add_task("Reading", total=whole)
        while waiting and not stop.wait(0.25 + len(waiting) / 10_000):
            waiting = [(path, size) for path, size in waiting if not path.exists()]
            bar.update(task, completed=whole - sum(size for _, size in waiting))
        bar.update(task, description=finishing)

    with _bar(progress.DownloadColumn(), progress.TransferSpeedColumn()) as bar:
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
        row(f"  {_CAUSES.get(cause, cause)}", count)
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
