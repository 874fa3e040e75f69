"""Jobs as Beam's Dataflow client submits them, checked and then run by a stand-in."""

import json
import re
import runpy
import shutil
import sys
import tarfile
import time
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
from apache_beam.runners.dataflow import dataflow_runner
from apache_beam.utils import retry
from builds import build, read_corpus, run
from cloud_storage import BUCKET, cloud_storage
from crawls import serving
from dataflows import Job, dataflow
from sample_crawl import write_sample

from crawlsift.corpus import places
from crawlsift.corpus.mirrors import local_copy, mirror
from crawlsift.corpus.places import place
from crawlsift.models.cascade import Cascade
from crawlsift.transforms.electra_stage import AskElectra

ROOT = Path(__file__).parent.parent
IMAGE = "--sdk_container_image=images.example/crawlsift:1"
CRAWL, MODELS = f"{BUCKET}/sample/crawl.warc.gz", f"{BUCKET}/sample/models"
SCORED = CRAWL, "--language", "is", "--models", MODELS, "--set", "electra.score_all=true"
PLAIN = CRAWL, "--language", "is", "--recipe", "dedup"


@pytest.fixture(scope="module", autouse=True)
def storage(tmp_path_factory):
    """Holds a crawl, and scorers that name an ELECTRA."""
    sample = tmp_path_factory.mktemp("sample")
    write_sample(sample)
    flags = "--language", "is", "--curated", sample / "curated.jsonl", "--set", "electra.train=false"
    assert run("train", *flags, "--output", sample / "models") == 0
    Cascade(language="is", classifier="supervised").save(sample / "models")
    (sample / "models/electra").mkdir()
    (sample / "models/electra/divisor").write_text("10000")
    with cloud_storage() as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", address)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setattr(dataflow_runner, "time", SimpleNamespace(sleep=lambda _: time.sleep(0.02), time=time.time))
        patch.setattr(retry.Clock, "sleep", lambda *_: None)
        patch.setattr(AskElectra, "load", score_by_length)
        places._store.cache_clear()
        mirror(sample, place(f"{BUCKET}/sample"))
        yield
    places._store.cache_clear()


def score_by_length(stage):
    """In place of a network on a device that the tests do not have."""
    divisor = int(Path(stage.model.path, "divisor").read_text())
    return SimpleNamespace(score=lambda texts: [len(text) / divisor for text in texts])


@pytest.fixture
def service():
    with dataflow() as service:
        yield service


@pytest.fixture
def output(tmp_path):
    return f"{BUCKET}/{tmp_path.name}"


@pytest.fixture(scope="module")
def local_rows(storage, tmp_path_factory):
    return build(tmp_path_factory.mktemp("local"), *SCORED, "--workers", 1).rows


def rows_in(output):
    return read_corpus(local_copy(place(output))).rows


def submit(service, output, *arguments):
    assert run("build", "--output", output, *service.flags, *arguments) == 0
    return service.jobs[-1]


def steps(job):
    """The graph's leaves by name."""
    return {step.unique_name: step for step in job.pipeline.components.transforms.values() if not step.subtransforms}


def phases(names):
    return {name.partition("/")[0] for name in names}


def fused_with(start, leaves):
    """The steps that a runner may fuse with these, which are all that it reaches without crossing a shuffle."""
    fusible = {name: step for name, step in leaves.items() if step.spec.urn != "beam:transform:group_by_key:v1"}
    links = {name: {*step.inputs.values(), *step.outputs.values()} for name, step in fusible.items()}
    reached = set(start)
    while more := {name for name in links.keys() - reached if any(links[name] & links[old] for old in reached)}:
        reached |= more
    return reached


def test_a_gpu_goes_to_electra_alone_and_the_rows_are_the_local_runners(service, output, local_rows):
    gpu = "type:nvidia-tesla-t4;count:1;install-nvidia-driver"
    flags = "--set", "electra.device=gpu", f"--resource_hints=accelerator={gpu}", "--resource_hints=min_ram=8GB"
    job = submit(service, output, *SCORED, *flags, IMAGE, "--workers", 50)
    leaves, environments = steps(job), job.pipeline.components.environments
    hints = {
        name: environments[step.environment_id].resource_hints for name, step in leaves.items() if step.environment_id
    }
    hinted = {name for name in hints if hints[name].get("beam:resources:accelerator:v1") == gpu.encode()}
    assert phases(hinted) == phases(fused_with(hinted, leaves)) == {"Score"}
    assert all("beam:resources:min_ram_bytes:v1" in own for own in hints.values())
    (pool,) = job.environment["workerPools"]
    assert {each["containerImage"] for each in pool["sdkHarnessContainerImages"]} == {IMAGE.partition("=")[2]}
    assert len(job.request) + job.pipeline.ByteSize() < 500_000
    assert pool["autoscalingSettings"]["maxNumWorkers"] == 50
    assert rows_in(output) == local_rows
    counters = {found.key.metric.name: found.result for found in job.result.metrics().query()["counters"]}
    assert counters["clean"] + counters["dirty"] == len(local_rows)


def test_a_tpu_gets_a_job_of_its_own(service, output, local_rows, monkeypatch):
    def staged_stages():
        return {path.name.split(".")[1] for path in place(f"{output}/.crawlsift/staged").iterdir()}

    before, run_job = [], Job.run
    monkeypatch.setattr(Job, "run", lambda job: (before.append(staged_stages()), run_job(job)))
    submit(service, output, *SCORED, "--set", "electra.device=tpu", IMAGE, "--worker_machine_type=n2-standard-8")
    machines = [job.environment["workerPools"][0]["machineType"] for job in service.jobs]
    assert machines == ["n2-standard-8", "ct5lp-hightpu-1t", "n2-standard-8"]
    tpu = ["worker_accelerator=type:tpu-v5-lite-podslice;topology:1x1"]
    assert [job.environment.get("serviceOptions") for job in service.jobs] == [None, tpu, None]
    assert ["Score" in phases(steps(job)) for job in service.jobs] == [False, True, False]
    assert before[2] - before[1] == {"electra"}
    assert rows_in(output) == local_rows


def test_the_templates_launcher_only_writes_the_job_and_its_last_step_commits(service, output, local_rows, monkeypatch):
    given = {"inputs": CRAWL, "output": output, "language": "is", "models": MODELS, "disk_size_gb": "50"}
    given |= {"recipe": "default", "sdk_container_image": "image", "settings": "electra.score_all=true workers=9"}
    parameters = json.loads((ROOT / "deploy/dataflow/metadata.json").read_text())["parameters"]
    assert {parameter["name"] for parameter in parameters} == given.keys()
    assert all(re.fullmatch(regex, given[each["name"]]) for each in parameters for regex in each.get("regexes", ()))
    given |= {"template_location": f"{output}-launch/job_object", "job_name": "corpus"}
    monkeypatch.setattr(sys, "argv", ["launch.py", *service.flags, *(f"--{key}={given[key]}" for key in given)])
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(str(ROOT / "deploy/dataflow/launch.py"))
    assert not service.jobs
    assert not place(f"{output}/manifest.json").exists()
    Job(place(given["template_location"]).read_bytes()).run()
    assert rows_in(output) == local_rows


def test_the_graph_for_100_000_files_is_under_a_megabyte(service, output):
    paths = "".join(f"crawl-data/segments/{number % 100}/warc/{number:06}.warc.gz\n" for number in range(100_000))
    with serving() as server:
        server.files["warc.paths"] = paths.encode()
        flags = f"{server.url}/warc.paths", *PLAIN[1:], "--set", f"fetch.base_url={server.url}"
        job = submit(service, output, *flags, IMAGE, "--no_wait_until_finish")
        assert {request.path for request in server.requests} == {"warc.paths"}
    assert job.state == "RUNNING"
    assert len(job.request) + job.pipeline.ByteSize() < 1_000_000


def test_setup_file_stages_the_whole_package(service, output, tmp_path, monkeypatch):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*-info", "deploy")
    )
    monkeypatch.chdir(source)
    job = submit(service, output, *PLAIN, "--setup_file", "setup.py", "--no_wait_until_finish")
    (package,) = job.environment["workerPools"][0]["packages"]
    with (
        place(f"{job.options['staging_location']}/{package['name']}").open() as file,
        tarfile.open(fileobj=file) as tar,
    ):
        staged = {name.partition("/")[2] for name in tar.getnames()}
    folders = "pipelines", "transforms", "models", "text", "corpus"
    files = {str(path.relative_to(source)) for folder in folders for path in (source / folder).rglob("*.*")}
    assert files | {"setup.py", "pyproject.toml"} <= staged


def test_the_image_has_the_beam_that_submits_the_job():
    assert f"_sdk:{version('apache-beam')} " in (ROOT / "Dockerfile").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*PLAIN], "--sdk_container_image"),
        ([*PLAIN, IMAGE, "--project="], "needs --project"),
        ([*PLAIN, IMAGE, "--temp_location=/tmp"], "must start with gs://"),
        ([*PLAIN, "--setup_file=missing/setup.py"], "does not exist"),
        ([*PLAIN, IMAGE, "--output=corpus"], "--output on gs://"),
        (["rows.jsonl", *PLAIN, IMAGE], "cannot read"),
        ([*SCORED, IMAGE, "--dataflow_service_options=worker_accelerator=type:nvidia-l4"], "electra.device=gpu"),
        ([*SCORED, "--set=electra.device=gpu", f"--setup_file={ROOT}/setup.py"], "gpu target"),
        ([*SCORED, IMAGE, "--set=electra.device=tpu", "--resource_hints=accelerator=type:tpu-v1"], "no TPU"),
        ([*SCORED, IMAGE, "--set=electra.device=tpu", "--no_wait_until_finish"], "several jobs"),
    ],
)
def test_a_job_that_cannot_work_is_not_submitted(service, output, arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.jsonl").write_text('{"text": "on this disk"}\n')
    assert run("build", "--output", output, *service.flags, *arguments) == 2
    assert message in capsys.readouterr().err
    assert not service.jobs


def test_a_refusal_and_a_workers_failure_are_told_without_a_traceback(service, output, capsys, monkeypatch):
    service.refusal = "The Dataflow API is disabled"
    assert run("build", "--output", output, *service.flags, *SCORED, IMAGE) == 1
    assert re.fullmatch("crawlsift: The job was not accepted.*API is disabled\n", capsys.readouterr().err)
    service.refusal = None
    monkeypatch.setattr(AskElectra, "load", lambda _: SimpleNamespace(score=lambda texts: 1 / 0))
    assert run("build", "--output", output, *service.flags, *SCORED, IMAGE) == 1
    assert re.fullmatch(".*job-1.\ncrawlsift: The job failed.*ZeroDivisionError.*\n", capsys.readouterr().err)


def test_an_interrupted_command_cancels_its_job(service, output, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    service.runs = False
    monkeypatch.setattr(dataflow_runner.DataflowPipelineResult, "wait_until_finish", interrupt)
    assert run("build", "--output", output, *service.flags, *PLAIN, IMAGE) == 1
    assert service.jobs[0].state == "CANCELLED"
