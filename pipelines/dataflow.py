"""What a job on Dataflow needs: options that can work, and an accelerator for the ELECTRA phase alone."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from apache_beam.options.pipeline_options import (
    DebugOptions,
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    StandardOptions,
    WorkerOptions,
)

from ..corpus.errors import UsageError
from ..corpus.inputs import Input
from ..corpus.places import Place
from . import terminal

_USUAL = {"gpu": "type:nvidia-l4;count:1;install-nvidia-driver", "tpu": "type:tpu-v5-lite-podslice;topology:1x1"}
_TPU_MACHINES = {
    "type:tpu-v5-lite-podslice;topology:1x1": "ct5lp-hightpu-1t",
    "type:tpu-v5-lite-podslice;topology:2x2": "ct5lp-hightpu-4t",
    "type:tpu-v5-lite-podslice;topology:2x4": "ct5lp-hightpu-8t",
    "type:tpu-v5p-slice;topology:2x2x1": "ct5p-hightpu-4t",
    "type:tpu-v6e-slice;topology:1x1": "ct6e-standard-1t",
    "type:tpu-v6e-slice;topology:2x2": "ct6e-standard-4t",
    "type:tpu-v6e-slice;topology:2x4": "ct6e-standard-8t",
}
# Each of these would give every worker of the job an accelerator.
_FOR_ALL_WORKERS = (
    (StandardOptions, "resource_hints", "accelerator="),
    (GoogleCloudOptions, "dataflow_service_options", "worker_accelerator="),
    (DebugOptions, "experiments", "worker_accelerator="),
)

Options = dict[str, Any]  # Beam's, by name


def check(given: Options) -> None:
    try:
        import_module("apache_beam.runners.dataflow.internal.apiclient")
    except ImportError:
        raise UsageError(
            "Dataflow needs Google's client libraries. In crawlsift's folder, run: pip install '.[gcp]'"
        ) from None
    if missing := [f"--{name}" for name in ("project", "region", "temp_location") if not given.get(name)]:
        raise UsageError(f"Dataflow needs {' and '.join(missing)}.")
    if not given["temp_location"].startswith("gs://"):
        raise UsageError("--temp_location must start with gs://.")
    if not any(given.get(name) for name in ("sdk_container_image", "setup_file", "extra_packages")):
        raise UsageError(
            "Dataflow's workers do not have crawlsift. Give --sdk_container_image with an image built from its "
            "Dockerfile, or --setup_file with the path of its setup.py."
        )
    if "setup_file" in given and not Path(given["setup_file"]).is_file():
        raise UsageError(f"--setup_file {given['setup_file']} does not exist. Give the path of crawlsift's setup.py.")


def check_places(output: Place, inputs: Iterable[Input]) -> None:
    if isinstance(output, Path):
        raise UsageError("Dataflow's workers cannot write to this machine. Give `build` an --output on gs://.")
    if local := next((input for input in inputs if not input.is_remote), None):
        raise UsageError(f"Dataflow's workers cannot read {local.path}. Copy it to gs:// and name the copy.")


def adjust(options: PipelineOptions, workers: int | None) -> None:
    setup, pool = options.view_as(SetupOptions), options.view_as(WorkerOptions)
    if setup.setup_file:
        setup.setup_file = str(Path(setup.setup_file).resolve())  # Beam fails on a relative one
    pool.max_num_workers = pool.max_num_workers or workers
    for kind, name, start in _FOR_ALL_WORKERS:
        if values := getattr(view := options.view_as(kind), name):
            setattr(view, name, [value for value in values if not value.startswith(start)])


def announce(result: Any) -> None:
    if result.has_job:  # a template has none yet
        terminal.say(f"Dataflow has accepted the job as {result.job_id()}.")


def accelerator(given: Options, device: str) -> str | None:
    """The one that the options name, or else the usual one for this `electra.device`."""
    values = ((value, start) for _, name, start in _FOR_ALL_WORKERS for value in given.get(name, ()))
    named = next((value.removeprefix(start) for value, start in values if value.startswith(start)), None)
    if named and device != (kind := "tpu" if "type:tpu" in named else "gpu"):
        raise UsageError(
            f"The options name a {kind.upper()}, which only ELECTRA uses. Add --set electra.device={kind}."
        )
    if device != "cpu" and not given.get("sdk_container_image"):
        raise UsageError(
            f"electra.device={device} needs --sdk_container_image, built from the Dockerfile's {device} target."
        )
    if named and device == "tpu" and named not in _TPU_MACHINES:
        raise UsageError(f"Dataflow has no TPU '{named}'. Choose from: {', '.join(_TPU_MACHINES)}")
    return named or _USUAL.get(device)


def move_to_tpu(options: PipelineOptions, tpu: str) -> None:
    """Every worker of the job, since Dataflow takes no resource hint for a TPU."""
    cloud = options.view_as(GoogleCloudOptions)
    cloud.dataflow_service_options = [*(cloud.dataflow_service_options or ()), f"worker_accelerator={tpu}"]
    options.view_as(WorkerOptions).machine_type = _TPU_MACHINES[tpu]
    options.view_as(StandardOptions).resource_hints = []
    options.view_as(DebugOptions).add_experiment("no_use_multiple_sdk_containers")  # one process owns a TPU
