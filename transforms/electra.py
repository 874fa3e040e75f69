"""ELECTRA behind Beam's RunInference, which loads it once a worker."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.ml.inference.base import ModelHandler, RunInference

from .electra_stage import AskElectra
from .stages import Stage

Apply = Callable[[Any, Stage], Any]  # runs a stage on an element


class _ElectraHandler(ModelHandler[Any, Any, Any]):
    def __init__(self, stage: AskElectra, apply: Apply) -> None:
        super().__init__()
        self._stage, self._apply = stage, apply

    def load_model(self) -> Any:
        return self._stage.load()

    def batch_elements_kwargs(self) -> dict[str, Any]:
        """An element is a shard or a batch already."""
        return {"min_batch_size": 1, "max_batch_size": 1}

    def get_num_bytes(self, batch: Sequence[Any]) -> int:
        """Beam would pickle every element only to report its size."""
        return 0

    def run_inference(self, batch: Sequence[Any], model: Any, inference_args: Any = None) -> Iterable[Any]:
        return [self._apply(element, partial(self._stage, classifier=model)) for element in batch]


@beam.ptransform_fn
def RunElectra(elements: Any, stage: AskElectra, apply: Apply) -> Any:
    return elements | RunInference(_ElectraHandler(stage, apply))
