"""The runtimes under test: where each comes from, and where it runs."""

import os
from typing import Any

import pytest

from ..core.case import TestMode
from ..core.contract import Runtime
from ..core.errors import ConfigurationError
from ..runtimes.spec import UnknownRuntime, get_runtime, to_runtime, unknown_runtime
from ..verdict.attempt import Asker, InProcess
from ..verdict.shipping import Shipment, facts_of, ship
from ..verdict.worker import Worker, surroundings
from .conftests import Definition, find_definition, fixture_names
from .settings import Settings

ISOLATED = "isolated in a worker"


class Subject:
    """A runtime named by a spec."""

    definition: Definition | None = None

    def __init__(self, name: str, spec: str, settings: Settings, worker: Worker) -> None:
        self.name, self.spec, self.settings, self.worker = name, spec, settings, worker
        self.facts: dict[str, Any] = {}
        self._rt: Runtime | None = None

    def load(self) -> None:
        """Raises ConfigurationError. A worker goes first, in case the runtime dies on import."""
        why = self.settings.in_process
        if why:
            self._rt = get_runtime(self.spec)
            self.facts = facts_of(self._rt, self.spec)
        else:
            self.facts = dict(self.worker.load(Shipment(self.spec)))
        self.facts["isolation"] = self._isolation(why)

    def _isolation(self, why: str) -> str:
        why = why or ("" if TestMode.NODE in self.settings.modes else "benchmarks")
        return f"in process: {why}" if why else ISOLATED

    def runtime(self, request: pytest.FixtureRequest) -> Runtime:
        """The callable, in this process."""
        self._rt = self._rt or get_runtime(self.spec)
        return self._rt

    def asker(self, request: pytest.FixtureRequest, label: str) -> Asker:
        """`label` is the runtime's name with the parameters of its fixtures."""
        if self.settings.in_process:
            return InProcess(self.runtime(request), self.settings.local_timeout)
        return self.worker


class FixtureSubject(Subject):
    """A fixture's value is known only once a test is set up, and can change with each."""

    definition: Definition

    def __init__(self, definition: Definition, settings: Settings, worker: Worker) -> None:
        super().__init__(definition.name, definition.name, settings, worker)
        self.definition = definition
        self._value: object = None
        self._obstacle = ""
        self._shipped: tuple[Runtime, str, Shipment] | None = None
        self._first_sent: dict[str, object] = {}  # by label

    def load(self) -> None:
        kind = "fixture" if self.definition.is_fixture else "function"
        file = os.path.relpath(str(self.definition.module.__file__))
        isolation = self._isolation(self.settings.in_process)
        self.facts = {"origin": f"{kind} {self.definition.name} in {file}"}
        self.facts["isolation"] = isolation + (" if it can be sent there" * (isolation == ISOLATED))

    def runtime(self, request: pytest.FixtureRequest) -> Runtime:
        value = self.definition.evaluate(request)
        if self._rt is None or value is not self._value:
            self._rt, self._value = to_runtime(value, self.name), value
            self.facts |= facts_of(self._rt, None)
        return self._rt

    def _shipment(self, rt: Runtime, label: str) -> Shipment:
        """Whenever the fixture has run, the same callable may have other globals."""
        if isinstance(self._value, str):
            return Shipment(self._value)
        last = self._shipped
        if (
            not (last and last[0] is rt and last[1] == label)
            or self.definition.is_made_for_each_test
        ):
            self._shipped = last = rt, label, ship(rt, self.definition.conftests)
        return last[2]

    def _require_distinct(self, label: str, shipment: Shipment) -> None:
        """Otherwise one runtime would pass under several names."""
        if label not in self._first_sent:
            self._first_sent[label] = shipment, surroundings()
        first = next(
            name for name, sent in self._first_sent.items() if sent == self._first_sent[label]
        )
        if first != label:
            pytest.fail(
                f"{first} and {label} are the same in the worker: what the fixture sets up for "
                "each does not get there. Set that up in the callable, or use --onnx-in-process",
                pytrace=False,
            )

    def asker(self, request: pytest.FixtureRequest, label: str) -> Asker:
        rt = self.runtime(request)
        if not (self.settings.in_process or self._obstacle):
            try:
                self.worker.load(shipment := self._shipment(rt, label))
            except Exception as error:
                self._obstacle = (str(error).strip() or repr(error)).splitlines()[-1]
                self.worker.close(0)
                why = f"it cannot be sent to a worker ({self._obstacle})"
                self.facts["isolation"] = self._isolation(why)
            else:
                self._require_distinct(label, shipment)
                self.facts["isolation"] = ISOLATED
                return self.worker
        return InProcess(rt, self.settings.local_timeout)


def find_subjects(
    config: pytest.Config, settings: Settings, workers: list[Worker]
) -> list[Subject]:
    """Raises ConfigurationError; never falls back. `workers` has one for each runtime."""
    specs = settings.specs or ["rt" if find_definition(config, "rt") else "c"]
    subjects: list[Subject] = []
    for name, spec, worker in zip(settings.names or specs, specs, workers, strict=True):
        if definition := find_definition(config, spec):
            subjects.append(FixtureSubject(definition, settings, worker))
        else:
            subjects.append(Subject(name, spec, settings, worker))
        try:
            subjects[-1].load()
        except UnknownRuntime:
            raise unknown_runtime(spec, fixture_names(config)) from None
        except ConfigurationError:
            raise
        except (Exception, SystemExit) as error:
            raise ConfigurationError(f"runtime {spec!r} fails to load: {error!r}") from error
    return subjects
