"""Registers the parts of the plugin that a run with the suite needs."""

import pytest

from ..core.errors import ConfigurationError
from .collection import Collection
from .display import Display
from .recording import Recorder
from .settings import read_settings


def activate(config: pytest.Config) -> None:
    try:
        settings = read_settings(config)
    except ConfigurationError as error:
        raise pytest.UsageError(str(error)) from None
    collection = Collection(config, settings)
    config.pluginmanager.register(collection, "onnx-collection")
    if not hasattr(config, "workerinput"):  # under xdist, only the controller sees every result
        recorder = Recorder(config, settings)
        config.pluginmanager.register(recorder, "onnx-recorder")
        config.pluginmanager.register(Display(config, collection, recorder), "onnx-display")
