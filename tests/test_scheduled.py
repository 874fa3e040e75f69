"""The commands of deploy/scheduled, night after night."""

import json
import random
import re
from pathlib import Path

import pytest
import yaml
from builds import run
from crawls import Capture, serving
from sample_crawl import article

DEPLOY = Path(__file__).parents[1] / "deploy/scheduled"


def systemd_command():
    return re.search(r"^ExecStart=(.*)", (DEPLOY / "crawlsift-rebuild.service").read_text(), re.M)[1].split()


def kubernetes_command():
    *_, cron_job = yaml.safe_load_all((DEPLOY / "cronjob.yaml").read_text())
    (container,) = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    return container["command"] + container["args"]


def pages(*seeds):
    return [[Capture(f"http://a.is/{n}", f"<p>{article(random.Random(n))}</p>".encode(), "isl") for n in seeds]]


@pytest.mark.parametrize("command", [systemd_command, kubernetes_command])
def test_each_night_adds_what_is_new_and_says_so(command, tmp_path):
    arguments = [re.sub("^/(etc|var/lib)/crawlsift", str(tmp_path), each) for each in command()[1:]]

    def night():
        status = run(*arguments, "--workers", 1)
        summary = json.loads((tmp_path / "summary.json").read_text())
        assert summary["exit_status"] == status
        return summary["status"], summary.get("added", {}).get("clean")

    with serving() as server:
        recipe = (DEPLOY / "corpus.toml").read_text()
        (tmp_path / "corpus.toml").write_text(f'{recipe}\n[fetch]\nbase_url = "{server.url}"\nretries = 0')
        server.add_crawl("CC-MAIN-2026-30", pages(1, 2))
        assert [night(), night()] == [("built", 2), ("unchanged", 0)]
        server.add_crawl("CC-MAIN-2026-34", pages(2, 3))
        server.faults["collinfo.json"] = [503]
        assert [night(), night()] == [("failed", None), ("built", 1)]
