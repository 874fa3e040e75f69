"""What the local runner shuffles."""

import io
from contextlib import redirect_stdout
from unittest.mock import patch

from apache_beam.runners.portability.fn_api_runner.execution import GroupingBuffer

from crawlsift.pipelines.cli import main


def shuffled_bytes(*arguments: object) -> int:
    """Runs `crawlsift build` in this process, and counts the encoded bytes that enter every GroupByKey."""
    sizes, append = [], GroupingBuffer.append

    def counted(buffer: GroupingBuffer, data: bytes) -> None:
        sizes.append(len(data))
        append(buffer, data)

    with patch.object(GroupingBuffer, "append", counted), redirect_stdout(io.StringIO()):
        if main(["build", *map(str, arguments), "--workers", "1"]):
            raise SystemExit(1)
    return sum(sizes)
