"""The pytest plugin."""


def pytest_addoption(parser):  # type: ignore[no-untyped-def]
    parser.addini("onnx_suite", "add the ONNX suite to every run", type="bool", default=False)
