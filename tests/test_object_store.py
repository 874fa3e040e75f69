"""Input, staging, models and output on an S3 server on loopback."""

import json
import logging
import random
import time
import uuid

import boto3
import pytest
from builds import build, read_corpus, run, write_rows
from crawls import Capture, crawl_files
from moto.server import ThreadedMotoServer
from sample_crawl import article, write_sample

from crawlsift.corpus import locks
from crawlsift.transforms import phases

FLAGS = "--language", "any", "--recipe", "dedup", "--workers", 1


@pytest.fixture(scope="module")
def s3():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "test")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield boto3.resource("s3", region_name="us-east-1")
    server.stop()


@pytest.fixture
def bucket(s3):
    return s3.create_bucket(Bucket=uuid.uuid4().hex)


def put_rows(bucket, key, texts):
    bucket.put_object(Key=key, Body="".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items()))


def objects(bucket, prefix):
    return {each.key: (each.e_tag, each.last_modified) for each in bucket.objects.filter(Prefix=prefix) if each.size}


def built(bucket, tmp_path, *arguments):
    assert run("build", "--output", f"s3://{bucket.name}/my corpus/", *arguments) == 0
    copy = tmp_path / uuid.uuid4().hex
    for key in objects(bucket, "my corpus/"):
        (copy / key).parent.mkdir(parents=True, exist_ok=True)
        (copy / key).write_bytes(bucket.Object(key).get()["Body"].read())
    return read_corpus(copy / "my corpus")


def test_a_corpus_is_built_added_to_and_left_alone(bucket, tmp_path):
    put_rows(bucket, "in/1.jsonl", {"b": "one text", "c": "another text"})
    bucket.put_object(Key="in/notes.md", Body="not an input")
    assert built(bucket, tmp_path, f"s3://{bucket.name}/in", *FLAGS, "--workers", 2).reasons == {"b": [], "c": []}
    put_rows(bucket, "in/2.jsonl", {"a": "one text", "d": "a third"})
    corpus = built(bucket, tmp_path, "--workers", 1)
    assert [(row["id"], row["duplicate_of"]) for row in corpus.dirty] == [("a", "b")]
    before = objects(bucket, "my corpus/")
    assert built(bucket, tmp_path) == corpus
    assert objects(bucket, "my corpus/") == before
    assert not objects(bucket, "my corpus/.crawlsift/leases") | objects(bucket, "my corpus/.crawlsift/job")
    assert build(tmp_path / "again", f"s3://{bucket.name}/my corpus", *FLAGS).reasons.keys() == {"b", "c", "d"}


@pytest.mark.parametrize("settings", [(), ("--set", "index.tlds=is")])
def test_a_crawl_is_read_from_a_bucket(bucket, tmp_path, settings):
    pages = [Capture(f"http://a.is/{n}", f"<p>{article(random.Random(n))}</p>".encode()) for n in range(4)]
    for key, data in crawl_files("CC-MAIN-2026-30", [pages[:2], pages[2:]]).items():
        bucket.put_object(Key=key, Body=data)
    corpus = build(tmp_path, "cc:CC-MAIN-2026-30", *FLAGS, f"--set=fetch.base_url=s3://{bucket.name}", *settings)
    assert [row["url"] for row in corpus.rows] == [page.url for page in pages]


def test_scorers_and_recipes_live_in_the_bucket_too(bucket, tmp_path):
    write_sample(tmp_path)
    crawl, training = tmp_path / "crawl.warc.gz", ("--curated", tmp_path / "curated.jsonl", "--set=electra.train=false")
    trained = built(bucket, tmp_path, crawl, "--language", "is", *training)
    models = objects(bucket, "my corpus/models")
    assert built(bucket, tmp_path, "--set", "dedup.threshold=0.81").clean == trained.clean
    assert objects(bucket, "my corpus/models") == models
    bucket.put_object(Key="is.toml", Body='language = "is"\nmodels = "my corpus/models"')
    assert build(tmp_path / "local", crawl, "--recipe", f"s3://{bucket.name}/is.toml").rows == trained.rows
    assert any(row["quality_score"] for row in trained.rows)


def test_a_live_lease_refuses_a_second_build_and_a_dead_one_expires(bucket, tmp_path, monkeypatch, capsys):
    source, publish, statuses = write_rows(tmp_path / "a.jsonl", {"a": "text"}), phases.publish, []

    def publish_slowly(*arguments):
        time.sleep(4)  # longer than the lease, which has to be renewed
        statuses.append(run("build", source, "--output", f"s3://{bucket.name}/my corpus", *FLAGS))
        return publish(*arguments)

    bucket.put_object(Key="my corpus/.crawlsift/leases/dead", Body=str(time.time() - 1))
    monkeypatch.setattr(locks, "LEASE_SECONDS", 3)
    monkeypatch.setattr(phases, "publish", publish_slowly)
    assert len(built(bucket, tmp_path, source, *FLAGS).clean) == 1
    assert statuses == [1]
    assert "Another build is writing" in capsys.readouterr().err


def test_a_job_that_another_build_has_overtaken_publishes_nothing(bucket, tmp_path, monkeypatch, capsys):
    publish = phases.publish

    def overtaken(*arguments):
        bucket.objects.filter(Prefix="out/.crawlsift/job/").delete()  # as the next holder of the lease does
        return publish(*arguments)

    monkeypatch.setattr(phases, "publish", overtaken)
    source = write_rows(tmp_path / "a.jsonl", {"a": "text"})
    assert run("build", source, "--output", f"s3://{bucket.name}/out", *FLAGS) == 1
    assert "a later build has taken over" in capsys.readouterr().err
    assert not objects(bucket, "out/clean") | objects(bucket, "out/manifest")


def test_someone_elses_files_and_a_missing_bucket_are_refused(bucket, tmp_path, capsys):
    source = write_rows(tmp_path / "a.jsonl", {"a": "text"})
    bucket.put_object(Key="out/photos/1.jpg", Body="mine")
    assert run("build", source, "--output", f"s3://{bucket.name}/out", *FLAGS) == 2
    assert list(objects(bucket, "")) == ["out/photos/1.jpg"]
    assert run("build", source, "--output", "s3://no-such-bucket/out", *FLAGS) == 1
    assert "no-such-bucket" in capsys.readouterr().err
