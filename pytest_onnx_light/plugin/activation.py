"""Registers the parts of the plugin that a run with the suite needs."""

import pytest

from ..core.errors import ConfigurationError
from .collection import Collection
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
        config.pluginmanager.register(Recorder(config, settings, collection), "onnx-recorder")
