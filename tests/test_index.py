"""Index mode: pages are selected in the columnar index, and fetched by byte range."""

import random

import pytest
from builds import build, run
from crawls import Capture, serving
from sample_crawl import article

NAME = "CC-MAIN-2026-30"


def icelandic(seed, host):
    html = "<html><body>" + "".join(f"<p>{line}</p>" for line in article(random.Random(seed)).splitlines())
    return Capture(f"http://{host}/{seed}", html.encode(), "isl,eng" if seed % 2 else "isl")


def foreign(rng, number):
    html = f"<p>This is one of the many pages that are in English.</p><!-- {rng.randbytes(6000).hex()} -->"
    return Capture(f"http://site{number}.{rng.choice(['com', 'de', 'org'])}/", html.encode())


@pytest.fixture(scope="module")
def crawl():
    """One page in a thousand is Icelandic."""
    rng = random.Random(0)
    warcs = [[foreign(rng, 2000 * file + n) for n in range(2000)] for file in range(3)]
    warcs[0][10], warcs[0][12] = icelandic(1, "www.frettir.is"), icelandic(2, "sport.frettir.is")
    warcs[0][1999], warcs[1][0] = icelandic(3, "frettirnar.is"), icelandic(4, "blog.example.com")
    warcs[1][700] = icelandic(5, "xn--r-oga.is")
    warcs[2][5] = warcs[0][10]._replace(url="http://zzz.is/copy")
    warcs[2][9] = Capture("http://frettir.is/a.pdf", b"%PDF-1.7", None)
    with serving() as server:
        server.warcs = server.add_crawl(NAME, warcs, rows_in_group=1000)
        yield server


@pytest.fixture
def server(crawl):
    crawl.requests.clear()
    crawl.sent = 0
    return crawl


@pytest.fixture
def flags(server):
    fetch = f"--set=fetch.base_url={server.url}", "--set=fetch.requests_per_second=2000"
    return f"cc:{NAME}", "--language", "is", "--workers", 1, *fetch


def pages(corpus):
    return sorted(int(row["url"].rpartition("/")[2]) for row in corpus.rows)


def test_it_gives_a_full_scans_clean_rows_for_under_a_fiftieth_of_the_bytes(server, flags, tmp_path):
    selected = build(tmp_path / "index", *flags, "--set", "index.languages=ISL")
    assert server.sent < 0.02 * sum(len(server.files[path]) for path in server.warcs)
    assert len(server.asked_for(".warc.gz")) == 4  # two pages lie close together, and the copy is not fetched
    scanned = build(tmp_path / "scan", *flags)
    assert len(selected.clean) == 5
    assert sorted(row["text"] for row in selected.clean) == sorted(row["text"] for row in scanned.clean)
    assert all(row in scanned.clean for row in selected.clean[1:])  # the first has an identical copy


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["index.tlds=.IS"], [1, 2, 3, 5]),
        (["index.hosts=https://www.Frettir.is/"], [1, 2]),
        (["index.hosts=ðr.is, blog.example.com"], [4, 5]),
        (["index.hosts=example.com", "index.tlds=is"], [1, 2, 3, 4, 5]),
    ],
)
def test_a_page_is_selected_by_any_of_the_settings(server, flags, tmp_path, settings, expected):
    assert pages(build(tmp_path, *flags, *(f"--set={setting}" for setting in settings))) == expected


def test_row_groups_that_cannot_match_are_not_read(server, flags, tmp_path):
    build(tmp_path, *flags, "--set", "index.tlds=is")
    assert len(server.asked_for("part-0.parquet")) == 2  # its size and its footer


def test_a_rebuild_reads_no_index_and_a_wider_selection_adds_pages(server, flags, tmp_path):
    build(tmp_path, *flags, "--set", "index.hosts=sport.frettir.is")
    server.requests.clear()
    assert pages(build(tmp_path)) == [2]
    assert [request.path for request in server.requests] == [f"crawl-data/{NAME}/cc-index-table.paths.gz"]
    assert pages(build(tmp_path, "--set", "index.hosts=frettirnar.is,example.com")) == [2, 3, 4]


def test_a_server_that_ignores_a_range_sends_no_whole_file(server, flags, tmp_path, capsys):
    server.faults[server.warcs[0]] = ["ignore range"]
    assert run("build", "--output", tmp_path, *flags, "--set", "index.tlds=is") == 1
    assert "ignores byte ranges" in capsys.readouterr().err
    assert server.sent < len(server.files[server.warcs[0]]) / 2


def test_a_dry_run_counts_the_pages_and_fetches_none(server, flags, tmp_path, capsys):
    assert run("build", "--output", tmp_path / "out", *flags, "--set", "index.tlds=is", "--dry-run") == 0
    printed = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert (printed["pages"], printed["files"], printed["requests"]) == ("4", "2", "3")
    assert not server.asked_for(".warc.gz")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("index.tlds=fo", "No page"),
        ("index.tlds=a.is", "index.hosts"),
        ("index.languages=icelandic", "mean is"),
    ],
)
def test_a_wrong_selection_is_refused(server, flags, tmp_path, capsys, setting, said):
    assert run("build", "--output", tmp_path, *flags, "--set", setting) == 2
    assert said in capsys.readouterr().err
