"""A stand-in for Dataflow's job service, on loopback."""

import json
import threading
import traceback
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability import python_urns
from apache_beam.portability.api import beam_runner_api_pb2
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from cloud_storage import BUCKET
from google.cloud.dataflow import Job as Message

from crawlsift.corpus.places import place


@dataclass
class Job:
    request: bytes
    state: str = "RUNNING"
    error: str = ""

    @property
    def environment(self):
        return json.loads(self.request)["environment"]

    @property
    def options(self):
        return self.environment["sdkPipelineOptions"]["options"]

    @property
    def pipeline(self):
        return beam_runner_api_pb2.Pipeline.FromString(place(self.options["pipelineUrl"]).read_bytes())

    def run(self):
        """The graph as it was staged, in this process instead of in containers."""
        pipeline = self.pipeline
        for environment in pipeline.components.environments.values():
            environment.urn, environment.payload = python_urns.EMBEDDED_PYTHON, b""
        try:
            self.result = FnApiRunner().run_via_runner_api(pipeline, PipelineOptions([]))
            self.state = "DONE"
        except Exception:
            self.state, self.error = "FAILED", traceback.format_exc()


class Service(HTTPServer):
    """A job runs when its state is first asked for, unless `runs` is off."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.jobs, self.runs, self.refusal = [], True, None
        self.flags = (
            *("--runner=DataflowRunner", "--no_auth", f"--dataflow_endpoint=http://localhost:{self.server_port}"),
            *("--project=corpora", "--region=europe-west4", f"--temp_location={BUCKET}/tmp"),
            "--experiments=disable_logging_submission_environment",
        )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path.startswith("/v1b3/projects/corpora/locations/europe-west4/jobs")
        request = self._body()
        if self.server.refusal:
            return self._answer({"error": {"code": 403, "message": self.server.refusal}}, 403)
        self.server.jobs.append(Job(request))
        return self._describe()

    def do_GET(self):
        job = self.server.jobs[-1]
        if "/messages" in self.path:
            said = {"time": "2026-01-01T00:00:00Z", "messageText": job.error, "messageImportance": "JOB_MESSAGE_ERROR"}
            return self._answer({"jobMessages": [said] if job.error else []})
        if job.state == "RUNNING" and self.server.runs:
            job.run()
        return self._describe()

    def do_PUT(self):
        self.server.jobs[-1].state = Message.from_json(self._body()).requested_state.name.removeprefix("JOB_STATE_")
        self._describe()

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def _describe(self):
        self._answer({"id": f"job-{len(self.server.jobs)}", "currentState": f"JOB_STATE_{self.server.jobs[-1].state}"})

    def _answer(self, content, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def dataflow():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
