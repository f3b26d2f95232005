"""The runtimes under test: where each comes from, and where it runs."""

import os
from collections.abc import Callable
from typing import Any

import pytest

from ..core.case import Content, TestMode
from ..core.contract import Runtime
from ..core.criterion import Tolerance
from ..core.errors import ConfigurationError, Crashed
from ..core.judging import Asker, judge
from ..core.outcome import Verdict
from ..runtimes.adapter import finish
from ..runtimes.spec import UnknownRuntime, to_runtime, unknown_runtime
from ..verdict.in_process import InProcess
from ..verdict.shipping import Shipment, facts_of, ship
from ..verdict.worker import Worker, surroundings
from .conftests import Definition, find_definition, fixture_names
from .settings import Settings
from .shared_process import SharedProcess

ISOLATED = "isolated in a worker"
Trial = Callable[[Content, Tolerance], Verdict]


class Subject:
    """A runtime named by a spec."""

    kind = "runtime"
    definition: Definition | None = None

    def __init__(
        self, name: str, spec: str, settings: Settings, worker: Worker, here: SharedProcess
    ) -> None:
        self.name, self.spec, self.settings = name, spec, settings
        self.worker, self.here = worker, here
        self.facts: dict[str, Any] = {}
        self._by_spec = Shipment(spec, home=settings.homes.get("runtime"))
        self._rt: Runtime | None = None

    def load(self) -> None:
        """Raises ConfigurationError. A worker goes first, in case the runtime dies on import."""
        why = self.settings.in_process
        if why:
            with self.here.running(f"the import of {self.name}"):
                self._rt = self._by_spec.unpack()
            self.facts = self._by_spec.facts(self._rt)
        else:
            self.facts = dict(self.worker.load(self._by_spec))
        self.facts["isolation"] = self._isolation(why)

    def _isolation(self, why: str) -> str:
        why = why or ("" if TestMode.NODE in self.settings.modes else "benchmarks")
        return f"in process: {why}" if why else ISOLATED

    def runtime(self, request: pytest.FixtureRequest) -> Runtime:
        """The callable, in this process."""
        self._rt = self._rt or self._by_spec.unpack()
        return self._rt

    def _in_process(self, rt: Runtime) -> InProcess:
        return InProcess(rt, self.settings.local_timeout, self.here.stderr)

    def asker(self, request: pytest.FixtureRequest, label: str) -> Asker:
        """`label` is the runtime's name with the parameters of its fixtures."""
        return self._in_process(self.runtime(request)) if self.settings.in_process else self.worker

    def trial(self, request: pytest.FixtureRequest, label: str) -> tuple[Trial, bool]:
        """How a case is judged, and whether none of the user's code then runs in this process."""
        asker = self.asker(request, label)
        return lambda content, tolerance: judge(content, asker, tolerance), asker is self.worker

    def close(self) -> list[str]:
        """The faults that belong to no one case."""
        self.worker.close()
        incidents, self.worker.incidents = self.worker.incidents, []
        try:
            if self._rt:
                finish(self._rt)
        except Crashed as error:
            incidents.append(str(error))
        return [f"{self.name}: {text}" for text in incidents]


class FixtureSubject(Subject):
    """A fixture's value is known only once a test is set up, and can change with each."""

    definition: Definition

    def __init__(
        self, definition: Definition, settings: Settings, worker: Worker, here: SharedProcess
    ) -> None:
        super().__init__(definition.name, definition.name, settings, worker, here)
        self.definition = definition
        self._value: object = None
        self._obstacle = ""
        self._shipped: tuple[Runtime, str, Shipment] | None = None
        self._first_sent: dict[str, object] = {}  # by label

    def load(self) -> None:
        kind = "fixture" if self.definition.is_fixture else "function"
        file = os.path.relpath(str(self.definition.module.__file__))
        isolation = self._isolation(self.settings.in_process)
        if isolation == ISOLATED:
            isolation += " if it can be sent there"
        self.facts = {"origin": f"{kind} {self.definition.name} in {file}"}
        self.facts["isolation"] = isolation
        if self.definition.is_fixture:  # which runs in this process, wherever its value does
            self.here.admit()

    def runtime(self, request: pytest.FixtureRequest) -> Runtime:
        value = self.definition.evaluate(request)
        is_same = value is self._value or (isinstance(value, str) and value == self._value)
        if self._rt is None or not is_same:
            self._rt, self._value = to_runtime(value, self.name), value
            self.facts |= facts_of(self._rt)
        return self._rt

    def _shipment(self, request: pytest.FixtureRequest, label: str) -> Shipment:
        """Whenever the fixture has run, the same callable may have other globals."""
        if isinstance(spec := self.definition.evaluate(request), str):
            return Shipment(spec)  # which is not loaded here as well: it may start a program
        rt = self.runtime(request)
        last = self._shipped
        is_remade = self.definition.is_made_for_each_test
        if is_remade or last is None or last[0] is not rt or last[1] != label:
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
        if not isinstance(self.definition.evaluate(request), str):
            self.runtime(request)  # a value that is no runtime is an error, and no obstacle
        if not (self.settings.in_process or self._obstacle):
            try:
                shipment = self._shipment(request, label)
                if label in self._first_sent:  # so a failure now is no reason to let it in here
                    self.worker.change_to(shipment)
                elif (facts := self.worker.load(shipment)) and shipment.spec:
                    self.facts |= {key: facts[key] for key in facts.keys() - {"origin"}}
            except Exception as error:
                self._obstacle = (str(error).strip() or repr(error)).splitlines()[-1]
                self.worker.close()
                why = f"it cannot be sent to a worker ({self._obstacle})"
                self.facts["isolation"] = self._isolation(why)
            else:
                self._require_distinct(label, shipment)
                self.facts["isolation"] = ISOLATED
                return self.worker
        return self._in_process(self.runtime(request))


def runtime_subjects(
    config: pytest.Config, settings: Settings, workers: list[Worker], here: SharedProcess
) -> list[Subject]:
    """Not yet loaded. `workers` has one for each."""
    specs = settings.specs or ["rt" if find_definition(config, "rt") else "c"]
    return [
        FixtureSubject(definition, settings, worker, here)
        if (definition := find_definition(config, spec))
        else Subject(name, spec, settings, worker, here)
        for name, spec, worker in zip(settings.names or specs, specs, workers, strict=True)
    ]


def load(config: pytest.Config, subject: Subject) -> None:
    """Raises ConfigurationError; never falls back."""
    try:
        subject.load()
    except UnknownRuntime:
        raise unknown_runtime(subject.spec, fixture_names(config)) from None
    except ConfigurationError:
        raise
    except (Exception, SystemExit) as error:
        text = f"{subject.kind} {subject.spec!r} fails to load: {error!r}"
        raise ConfigurationError(text) from error
