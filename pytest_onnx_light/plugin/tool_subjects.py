"""Graph passes and shape inferences under test."""

import pytest

from ..core.case import Content
from ..core.criterion import Tolerance
from ..core.outcome import Verdict
from ..runtimes.tools import PASS, SHAPES
from ..verdict.passes import judge_pass
from ..verdict.shapes import judge_shapes
from ..verdict.shipping import Shipment
from ..verdict.worker import Worker
from .settings import Settings
from .shared_process import SharedProcess
from .subjects import Subject, Trial


class _Tool(Subject):
    """It needs the C runtime now and then, in a worker of its own."""

    _helping: Shipment

    def __init__(self, name: str, spec: str, settings: Settings, here: SharedProcess) -> None:
        super().__init__(name, spec, settings, Worker(settings.timeout), here)
        self._by_spec = Shipment(spec, home=settings.homes.get(self.kind), role=self.kind)
        self._helper = Worker(settings.timeout)

    def _help(self) -> Worker:
        self._helper.change_to(self._helping)
        return self._helper

    def close(self) -> list[str]:
        self._helper.close()
        return super().close()


class ShapesSubject(_Tool):
    kind, _helping = SHAPES, Shipment("pytest_onnx_light.verdict.shapes:measure_all")

    def trial(self, request: pytest.FixtureRequest, label: str) -> tuple[Trial, bool]:
        tool = self.asker(request, label)

        def trial(content: Content, _: Tolerance) -> Verdict:
            return judge_shapes(content, tool, self._help)

        return trial, tool is self.worker


class PassSubject(_Tool):
    """`runner` is the runtime on which its results run."""

    kind, _helping = PASS, Shipment("c")

    def __init__(self, name: str, spec: str, runner: Subject) -> None:
        super().__init__(name, spec, runner.settings, runner.here)
        self.runner, self.definition = runner, runner.definition

    def load(self) -> None:
        super().load()
        self.facts["origin"] += f", run on {self.runner.name}"

    def trial(self, request: pytest.FixtureRequest, label: str) -> tuple[Trial, bool]:
        tool = self.asker(request, label)
        runtime = self.runner.asker(request, self.runner.name + label.removeprefix(self.name))

        def trial(content: Content, tolerance: Tolerance) -> Verdict:
            return judge_pass(content, tool, runtime, self._help, tolerance)

        return trial, tool is self.worker and runtime is self.runner.worker

    def close(self) -> list[str]:
        return [*super().close(), *self.runner.close()]


def tool_subjects(settings: Settings, runners: list[Subject], here: SharedProcess) -> list[Subject]:
    """Not yet loaded."""
    names = iter(settings.subject_names)
    return [
        *(PassSubject(next(names), spec, runners[0]) for spec in settings.passes),
        *(ShapesSubject(next(names), spec, settings, here) for spec in settings.shapes),
    ]
