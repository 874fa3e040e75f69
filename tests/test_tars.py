import bz2
import gzip
import io
import lzma
import random
import tarfile

import pytest
import zstandard
from builds import build

from crawlsift.corpus.errors import UnreadableInputError
from crawlsift.corpus.inputs import find_inputs
from crawlsift.corpus.records import Oversized, Skipped, Text
from crawlsift.corpus.units import plan_units, read_unit

PACKERS = {".tar": bytes, ".tgz": gzip.compress, ".tar.xz": lzma.compress, ".tar.bz2": bz2.compress}
PACKERS[".TAR.ZST"] = zstandard.compress


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def read(path, content):
    path.write_bytes(content)
    [input], _ = find_inputs([str(path.parent)])
    return [record for unit in plan_units(input) for record in read_unit(unit)]


def shown(records):
    return [each.text if isinstance(each, Text) else getattr(each, "cause", Oversized) for each in records]


@pytest.mark.parametrize("ending", PACKERS)
def test_each_text_file_is_a_document(tmp_path, ending):
    files = {
        "a/þ.txt": "Já\n\nnei".encode("utf-8-sig"),
        "b.TXT": "Sæl".encode("utf-16"),
        "c.png": b"x",
        "._a.txt": b"\0",
    }
    records = read(tmp_path / f"a{ending}", PACKERS[ending](tar(files)))
    assert shown(records) == ["Já\n\nnei", "Sæl", "not_text", "not_text"]
    assert records[0].origin.id == "a/þ.txt"


def test_openwebtext_as_it_is_distributed(tmp_path):
    def subset(number):
        return lzma.compress(tar({f"{number}-a.txt": b"Where to?", f"{number}-b.txt": b"Home."}))

    (tmp_path / "in").mkdir()
    (tmp_path / "in/urlsf_subset00.tar").write_bytes(tar({f"openwebtext/s00-{n}_data.xz": subset(n) for n in (1, 2)}))
    (tmp_path / "in/openwebtext.tar.xz").write_bytes(lzma.compress(tar({"openwebtext/s01-3_data.xz": subset(3)})))
    (tmp_path / "in/urlsf_subset02-4_data.xz").write_bytes(subset(4))
    corpus = build(tmp_path / "out", tmp_path / "in", "--language", "any", "--recipe", "query-free")
    assert sorted(row["id"] for row in corpus.clean) == [f"{number}-b.txt" for number in range(1, 5)]
    assert len({(row["source"], row["offset"]) for row in corpus.rows}) == 8


def test_units_together_give_each_file_once(tmp_path):
    rng = random.Random(0)
    files = {f"{'long' * rng.randrange(40)}{at}.txt": b"%d " % at * rng.randrange(9000) for at in range(600)}
    records = read(tmp_path / "a.tar", tar(files))
    assert len(plan_units(find_inputs([str(tmp_path)])[0][0])) > 1
    assert [(each.origin.id, each.text.encode()) for each in records] == list(files.items())


def test_damage_is_counted_and_read_past(tmp_path):
    whole, path = tar({name: name.encode() for name in "abc"}), tmp_path / "a.tar"
    assert shown(read(path, whole[:1024] + b"x" + whole[1025:])) == ["a", "damaged", "c"]
    assert shown(read(path, whole[:2048])) == ["a", "b", "damaged"]
    assert shown(read(path, whole[:2100])) == ["a", "b", "damaged"]
    assert shown(read(path, whole[:2560])) == ["a", "b", "damaged"]
    assert shown(read(path, gzip.compress(whole)[:-6]))[-1] == "damaged"
    first, last = read(path, tar({"1_data.xz": lzma.compress(whole)[:40], "d.txt": b"d"}))
    assert isinstance(first, Skipped)
    assert ("1_data.xz" in first.detail, last.text) == (True, "d")
    with pytest.raises(UnreadableInputError, match="tar archive"):
        read(path, b"plain words")


def test_a_huge_file_is_not_read(tmp_path):
    assert shown(read(tmp_path / "a.tar", tar({"a.txt.gz": b"", "b": gzip.compress(b"b" * (17 << 20), 1)}))) == [
        "not_text",
        Oversized,
    ]
