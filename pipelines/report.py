"""report.html: one file that shows what the filters did, and what other limits would do."""

import base64
import hashlib
import heapq
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa

from ..corpus.folder import CorpusFolder
from ..corpus.manifest import Manifest
from ..corpus.origins import without_surrogates
from ..corpus.schema import NUMBERS, SCHEMA
from ..text.rules import OTHERS, RULES
from ..transforms.picks import Documents, rules_in_force
from ..transforms.tally import STEPS, Tally
from .excerpts import Excerpts
from .recipe import dotted
from .terminal import CAUSES

_PARTS = Path(__file__).with_name("page")
_MOST_NAMES, _AT_RANDOM = 15, 30
_STAGES = {"extract": "reading and extraction", "language": "language", "lines": "line cleaning"}
_STAGES |= {"repeats": "line dedup", "measure": "measures and signatures", "score": "scorers", "electra": "ELECTRA"}
_NO_PICKS = pa.schema(
    [
        *map(SCHEMA.field, ("language", "reasons", "offset")),
        *((name, pa.int64()) for name in ("shard", "draw", "copies")),
    ]
)


def render(folder: CorpusFolder, tally: Tally, started: float, manifest: Manifest) -> str:
    documents, counts = Documents(tally.picks[0] if tally.picks else _NO_PICKS.empty_table()), tally.counts
    seconds = {_STAGES.get(stage, stage): spent for stage, spent in counts["seconds"].items() if stage != "judge"}
    script = (_PARTS / "report.js").read_text("utf-8")
    page = _template().render(
        manifest=manifest,
        recipe=manifest.build.recipe_name.rpartition("/")[2],
        counts=counts,
        causes=CAUSES,
        funnel=list(_funnel(counts)),
        shares={kind: _shares(counts[kind], counts[f"clean {kind}"]) for kind in ("host", "tld", "language")},
        seconds=seconds,
        finishing=max(0.0, time.time() - max(started, tally.last_judged)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        sample=_sample(documents, counts),
        **_shown(folder, manifest, documents),
    )
    return without_surrogates(page)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_PARTS), autoescape=True, trim_blocks=True)
    environment.filters |= {"n": "{:,}".format, "of": lambda part, whole: f"{part / max(whole, 1):.1%}"}
    return environment.get_template("report.html")


def _funnel(counts: dict[str, Counter]) -> Iterator[tuple[str, int, int]]:
    """The steps that removed something."""
    before = None
    for step in ("documents", *STEPS):
        if (left := counts["documents"][step]) != before:
            yield step, left, counts["words"][step]
        before = left


def _shares(seen: Counter, clean: Counter) -> list[tuple[str, int, int]]:
    """The largest before filtering, and those that filtering made large."""
    largest = (
        heapq.nsmallest(_MOST_NAMES, each, key=lambda name, each=each: (-each[name], name)) for each in (seen, clean)
    )
    return [(name, seen[name], clean[name]) for name in dict.fromkeys(name for names in largest for name in names)]


def _shown(folder: CorpusFolder, manifest: Manifest, documents: Documents) -> dict[str, Any]:
    limits, language = manifest.build.limits, manifest.build.language
    examples, groups, at_random = documents.examples(), documents.most_copied(), documents.sample()[:_AT_RANDOM]
    sides = {rule: documents.borderline(rule, limits) for rule in rules_in_force(limits)}
    shown = np.concatenate([groups, at_random, *examples.values(), *(side for both in sides.values() for side in both)])
    excerpts, copies = Excerpts(folder, manifest, documents.table, shown.tolist()), documents.values("copies")
    panels = []
    for measure in NUMBERS:
        values = documents.values(measure)
        rules = [rule for rule in RULES if rule.measure == measure]
        for rule in (rules or [None]) if not np.isnan(values[documents.contenders]).all() else ():
            panel: dict[str, Any] = {"measure": measure, "rule": rule, "in_force": rule in sides}
            if rule:
                panel |= {
                    "setting": dotted(f"rules.{rule.name}"),
                    "limit": limits.get(language, limits[OTHERS]).get(rule.name),
                }
                panel["sides"] = [
                    [excerpts.of(row, rule.name, f"{values[row]:.5g}", from_the_start=True) for row in side]
                    for side in sides.get(rule, ())
                ]
            panels.append(panel)
    return {
        "examples": {reason: [excerpts.of(row, reason) for row in rows] for reason, rows in examples.items()},
        "groups": [excerpts.of(row, note=f"{copies[row]:,.0f} more") for row in groups],
        "at_random": [excerpts.of(row) for row in at_random],
        "panels": sorted(
            panels, key=lambda panel: -manifest.counts.reasons.get(panel["rule"] and panel["rule"].name, 0)
        ),
    }


def _sample(documents: Documents, counts: dict[str, Counter]) -> dict[str, Any]:
    """What the page's script computes with."""
    rows, reasons = documents.sample(), sorted(documents.having)
    values = {measure: documents.values(measure)[rows] for measure in NUMBERS}
    return {
        "size": len(rows),
        "contenders": counts["documents"]["contenders"],
        "clean": counts["documents"][[*STEPS][-1]],
        "words": counts["words"][[*STEPS][-1]],
        "having": {reason: np.flatnonzero(np.isin(rows, documents.having[reason])).tolist() for reason in reasons},
        "values": {measure: _as_text(found) for measure, found in values.items() if not np.isnan(found).all()},
    }


def _as_text(values: np.ndarray) -> str:
    """Formatting in one call, and a third shorter than JSON's numbers."""
    return ("%.6g " * len(values) % tuple(values.tolist())).rstrip()
