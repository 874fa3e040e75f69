"""`crawlsift-worker`: the process that a Flink TaskManager starts. It does the job of Beam's Go `boot` program."""

import argparse
import gc
import os
import traceback

from ..transforms.isolation import end_children
from .worker_parent import GC_THRESHOLD, ONE_THREAD


def main() -> None:
    parser = argparse.ArgumentParser(description="A Beam worker with this environment's packages. Flink starts it.")
    parser.add_argument("--id", required=True)
    parser.add_argument("--provision_endpoint", required=True)
    args, _ = parser.parse_known_args()
    gc.set_threshold(GC_THRESHOLD)
    os.environ.update(ONE_THREAD | os.environ)
    os.environ.update(_provision(args.id, args.provision_endpoint))

    from apache_beam.runners.worker import sdk_worker_main

    try:
        sdk_worker_main.main([])
    except Exception:
        # Its TaskManager is gone, and an orphan must not go on writing to the corpus.
        traceback.print_exc()
        end_children()
        os._exit(1)


def _provision(worker_id: str, endpoint: str) -> dict[str, str]:
    """What the runner tells a worker, as the variables that Beam's harness reads."""
    import grpc
    from apache_beam.portability.api import beam_provision_api_pb2, beam_provision_api_pb2_grpc
    from google.protobuf import json_format, text_format

    with grpc.insecure_channel(endpoint, options=[("grpc.enable_http_proxy", 0)]) as channel:
        service = beam_provision_api_pb2_grpc.ProvisionServiceStub(channel)
        request = beam_provision_api_pb2.GetProvisionInfoRequest()
        info = service.GetProvisionInfo(request, metadata=[("worker_id", worker_id)]).info
    return {
        "WORKER_ID": worker_id,
        "PIPELINE_OPTIONS": json_format.MessageToJson(info.pipeline_options),
        "RUNNER_CAPABILITIES": " ".join(info.runner_capabilities),
        "CONTROL_API_SERVICE_DESCRIPTOR": text_format.MessageToString(info.control_endpoint),
        "LOGGING_API_SERVICE_DESCRIPTOR": text_format.MessageToString(info.logging_endpoint),
    }
