"""README.md, the data set card. It presents `clean/` as the data set, to `datasets` and to the Hugging Face hub."""

import re
from collections import Counter

from .manifest import Manifest

_START, _END = "<!-- Each build rewrites this part. -->", "<!-- What you write around it stays. -->"
_MOST_SOURCES = 20


def card(manifest: Manifest, earlier: str | None) -> str:
    facts = f"{_START}\n{_facts(manifest)}\n{_END}"
    if earlier is not None:
        return re.sub(f"(?s){re.escape(_START)}.*?{re.escape(_END)}", lambda _: facts, earlier, count=1)
    language = "multilingual" if manifest.build.language == "any" else manifest.build.language
    configs = "configs:\n- config_name: default\n  data_files: clean/*.parquet"
    return f'---\nlanguage: ["{language}"]\ntask_categories: [text-generation]\n{configs}\n---\n{facts}\n'


def _facts(manifest: Manifest) -> str:
    build, counts, sources = manifest.build, manifest.counts, Counter(map(_source, manifest.inputs))
    changes = {key: value for key, value in build.overrides.items() if key.startswith(("rules.", "dedup.", "edit."))}
    lines = [
        f"# A text corpus ({build.language})\n",
        f"{counts.clean:,} documents in `clean/`, built by crawlsift {build.versions['crawlsift']}. The text is in the "
        "column `text`, and its rights stay with its authors.\n",
        "## Sources\n",
        *(
            f"- {_code(name)}" + f", {count:,} files" * (count > 1)
            for name, count in sources.most_common(_MOST_SOURCES)
        ),
        *([f"- and {len(sources) - _MOST_SOURCES:,} more"] if len(sources) > _MOST_SOURCES else []),
        "\n## Recipe\n",
        f"- {_code(build.recipe_name.rpartition('/')[2])}",
        *(f"- {_code(f'{key} = {value}')}" for key, value in changes.items()),
        *(f"- {name}: {_code(digest)}" for name, digest in build.model_digests.items()),
        "\n## Counts\n\n| | Records |\n|---|--:|",
        f"| read | {counts.records:,} |",
        *(f"| skipped: {cause} | {count:,} |" for cause, count in counts.skipped.items()),
        f"| rejected, for one or more reasons | {counts.dirty:,} |",
        *(f"| {_code(reason)} | {count:,} |" for reason, count in counts.reasons.items()),
        f"| **kept** | **{counts.clean:,}** |\n",
    ]
    return "\n".join(lines)


def _source(path: str) -> str:
    crawl = re.search(r"/crawl-data/(CC-[\w-]+)/", path)
    return f"Common Crawl {crawl[1]}" if crawl else path.partition("?")[0].rpartition("/")[2]


def _code(text: str) -> str:
    return "`" + "".join(each if each.isprintable() and each not in "`|<>" else "?" for each in text) + "`"
