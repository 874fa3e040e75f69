"""The JSON that `--summary` leaves for monitoring, however a build ends."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..corpus.errors import UsageError
from ..corpus.files import atomically
from ..corpus.manifest import Manifest

FORMAT_VERSION = 1


@dataclass
class Outcome:
    before: Manifest | None = None
    after: Manifest | None = None


@contextmanager
def summarised(path: str | None) -> Iterator[Outcome]:
    """A build that is killed leaves the status `running`, and never the last one's success."""
    outcome, started = Outcome(), time.time()
    if not path:
        yield outcome
        return

    def write(status: str, **more: object) -> None:
        when = datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds")
        head = {"format_version": FORMAT_VERSION, "status": status, "started": when}
        with atomically(Path(path)) as partial:
            partial.write_text(json.dumps(head | {"seconds": round(time.time() - started, 1)} | more, indent=1))

    try:
        write("running")
    except OSError as error:
        raise UsageError(
            f"--summary {path} cannot be written: {error.strerror}. Name a file in a folder that exists."
        ) from None
    try:
        yield outcome
    except BaseException as error:
        write("failed", exit_status=getattr(error, "exit_status", 1), error=str(error) or type(error).__name__)
        raise
    status = "submitted" if not outcome.after else "unchanged" if outcome.after == outcome.before else "built"
    write(status, exit_status=0, **_figures(outcome))


def _figures(outcome: Outcome) -> dict[str, object]:
    before, after = outcome.before, outcome.after
    if not after:
        return {}
    counts = after.counts.model_dump(exclude={"damage"})
    added = {
        name: counts[name] - (getattr(before.counts, name) if before else 0) for name in ("records", "clean", "dirty")
    }
    added["inputs"] = len(after.inputs) - (len(before.inputs) if before else 0)
    return {"inputs": len(after.inputs), "counts": counts, "added": added, "unreadable": after.unreadable}
