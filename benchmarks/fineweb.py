"""CPU a page of `--recipe fineweb` beside datatrove and beside the floor, on the same pages and language model.

Start-up, measured on a file of one page, is subtracted from each.
"""

import argparse
import tempfile
import time
from pathlib import Path

from crawls import write_crawl
from selectolax.lexbor import LexborHTMLParser
from timing import Command, bodies, building, cost, spread

PEER = Path(__file__).with_name("datatrove_fineweb.py")
SENTENCES = (
    "The harbour board met on Tuesday to talk about the old pier and the cost of mending it.",
    "Most of those who spoke were in favour, although the estimate has doubled since the spring.",
    "A second meeting will be held when the engineers have finished their survey of the supports.",
    "Until then fishing boats must land their catch on the other side of the bay.",
    "Several skippers said that this adds an hour to every working day.",
)


def floor(warcs: Path) -> float:
    started = time.process_time()
    for _, body in bodies(warcs):
        LexborHTMLParser(body)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warcs", type=Path, help="a folder of WARC files")
    parser.add_argument("--language-model", required=True, help="lid.176.ftz")
    parser.add_argument("--datatrove-python", required=True)
    parser.add_argument("--forms", nargs="*", default=["fastest", "stock"])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    def peer(form: str) -> Command:
        return lambda source, output: [args.datatrove_python, PEER, "build", source, output, args.language_model, form]

    ours = building("--recipe", "fineweb", "--language", "en", "--language-model", args.language_model, "--workers", 1)
    pages = sum(1 for _ in bodies(args.warcs))
    with tempfile.TemporaryDirectory() as scratch:
        page = "<html><body><article><p>{}</p></article></body></html>".format("</p><p>".join(SENTENCES))
        one = write_crawl(Path(scratch, "one"), [("http://a.example/", page.encode())], [1])
        cost(ours, args.warcs)  # fills the compiler's cache

        def a_page(command: Command) -> float:
            return 1000 * (cost(command, args.warcs).cpu - cost(command, one).cpu) / (pages - 1)

        # Ours runs before and after each peer, since a peer's run is long enough for the machine to drift.
        own, floors, peers = [], [], {form: [] for form in args.forms}
        for _ in range(args.rounds):
            own.append(a_page(ours))
            floors.append(own[-1] / (1000 * floor(args.warcs) / pages))
            for form in args.forms:
                theirs = a_page(peer(form))
                own.append(a_page(ours))
                peers[form].append((theirs, 2 * theirs / (own[-2] + own[-1])))
    print(f"{pages} pages; median (lowest to highest)")
    print(f"crawlsift: {spread(own)} ms a page, {spread(floors)} times inflating and parsing alone")
    for form, found in peers.items():
        print(
            f"datatrove, {form}: {spread(ms for ms, _ in found)} ms, {spread(ratio for _, ratio in found)} times ours"
        )


if __name__ == "__main__":
    main()
