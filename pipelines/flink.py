"""The options that a job on Flink needs and Beam does not give it."""

import socket
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ..corpus.errors import CrawlsiftError, UsageError

_DEFAULTS = (
    "--sdk_worker_parallelism=0",  # a Python process for each core, in place of one for the whole TaskManager
    "--environment_cache_millis=60000",  # or it starts again between stages
    "--number_of_execution_retries=3",  # Flink restarts no job that has no checkpoints
    "--execution_retry_delay=10000",  # long enough for Flink to notice a lost TaskManager
)
# Beam's own default is its stock Docker image, which does not hold crawlsift.
_OUR_WORKER = ("--environment_type=PROCESS", "--environment_options=process_command=crawlsift-worker")


def default_flags(given: Mapping[str, Any], workers: int | None) -> list[str]:
    flags = [*_DEFAULTS, f"--parallelism={workers}"] if workers else [*_DEFAULTS]
    if _address(given) and not any(map(given.get, ("environment_type", "environment_config", "environment_options"))):
        flags += _OUR_WORKER
    return flags


def check(given: Mapping[str, Any]) -> None:
    """Beam would wait five minutes in silence."""
    if not (address := _address(given)):
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        place = parts.hostname, parts.port or (443 if parts.scheme == "https" else 8081)
    except ValueError:
        raise UsageError(f"'{address}' is not of the form HOST:PORT.") from None
    try:
        socket.create_connection(place, timeout=10).close()
    except OSError as error:
        raise CrawlsiftError(
            f"Nothing answers at {address} ({error.strerror or error}). Start the cluster, or correct the address."
        ) from None


def _address(given: Mapping[str, Any]) -> str | None:
    """None where Beam starts a Flink of its own, inside the job server."""
    address = given.get("job_endpoint") or given.get("flink_master")
    return None if address in ("[local]", "[auto]", "embed") else address
