"""The runtimes under test: where each comes from, and where it runs."""

import os
from typing import Any

import pytest

from ..core.case import TestMode
from ..core.contract import Runtime
from ..core.errors import ConfigurationError
from ..runtimes.spec import (
    UnknownRuntime,
    as_runtime,
    get_runtime,
    is_built_in,
    is_entry_point,
    unknown_runtime,
)
from ..verdict.attempt import Asker, InProcess
from ..verdict.shipping import Shipment, facts_of, ship
from ..verdict.worker import Worker
from .conftests import Definition, find_definition, fixture_names
from .settings import Settings

ISOLATED = "isolated in a worker"


class Subject:
    """A runtime named by a spec."""

    definition: Definition | None = None

    def __init__(self, name: str, spec: str | None, settings: Settings, worker: Worker) -> None:
        self.name, self.spec, self.settings, self.worker = name, spec, settings, worker
        self.facts: dict[str, Any] = {}
        self._rt: Runtime | None = None

    def load(self) -> None:
        """Raises ConfigurationError. A worker goes first, in case the runtime dies on import."""
        assert self.spec is not None
        why = self.settings.in_process
        if why:
            self._rt = get_runtime(self.spec)
            self.facts = facts_of(self._rt, self.spec)
        else:
            self.facts = dict(self.worker.load(Shipment(self.spec)))
        self.facts["isolation"] = self._isolation(why)
        if not self.settings.specs:
            self.facts["origin"] = "built in, the default: no rt fixture was found"

    def _isolation(self, why: str) -> str:
        why = why or ("" if TestMode.NODE in self.settings.modes else "benchmarks")
        return f"in process: {why}" if why else ISOLATED

    def runtime(self, request: pytest.FixtureRequest) -> Runtime:
        """The callable, in this process."""
        assert self.spec is not None
        self._rt = self._rt or get_runtime(self.spec)
        return self._rt

    def asker(self, request: pytest.FixtureRequest) -> Asker:
        if self.settings.in_process:
            return InProcess(self.runtime(request), self.settings.local_timeout)
        return self.worker


class FixtureSubject(Subject):
    """A fixture's value is known only once a test is set up, and can change with each."""

    definition: Definition
    _obstacle = ""
    _shipped: tuple[Runtime, Shipment] | None = None

    def load(self) -> None:
        kind = "fixture" if self.definition.is_fixture else "function"
        file = os.path.relpath(str(self.definition.module.__file__))
        isolation = self._isolation(self.settings.in_process)
        self.facts = {"origin": f"{kind} {self.definition.name} in {file}"}
        self.facts["isolation"] = isolation + (" if it can be sent there" * (isolation == ISOLATED))

    def runtime(self, request: pytest.FixtureRequest) -> Runtime:
        found = self.definition
        value = request.getfixturevalue(found.name) if found.is_fixture else found.value
        if self._rt is None or value is not self._value:
            self._value: object = value
            self._rt = (
                get_runtime(value) if isinstance(value, str) else as_runtime(value, found.name)
            )
            self.facts |= facts_of(self._rt, None)
        return self._rt

    def asker(self, request: pytest.FixtureRequest) -> Asker:
        rt = self.runtime(request)
        if not (self.settings.in_process or self._obstacle):
            try:
                if self._shipped is None or self._shipped[0] is not rt:
                    spec = self._value if isinstance(self._value, str) else None
                    shipment = Shipment(spec) if spec else ship(rt, self.definition.conftests)
                    self.worker.load(shipment)
                    self._shipped = rt, shipment
                self.facts["isolation"] = ISOLATED
                return self.worker
            except Exception as error:
                self._obstacle = (
                    str(error).strip().splitlines()[-1] if str(error).strip() else repr(error)
                )
                self.worker.close(0)
                self.facts["isolation"] = (
                    f"in process: it cannot be sent to a worker ({self._obstacle})"
                )
        return InProcess(rt, self.settings.local_timeout)


def _names(specs: list[str]) -> list[str]:
    """A command goes by its program, if that tells it from the others."""
    short = [spec.split(" {")[0] if spec.startswith("cmd:") else spec for spec in specs]
    return [
        name if short.count(name) == 1 else spec for name, spec in zip(short, specs, strict=True)
    ]


def find_subjects(
    config: pytest.Config, settings: Settings, workers: list[Worker]
) -> list[Subject]:
    """Raises ConfigurationError; never falls back. `workers` has one for each runtime."""
    specs = settings.specs or ["rt" if find_definition(config, "rt") else "c"]
    subjects: list[Subject] = []
    for name, spec, worker in zip(_names(specs), specs, workers, strict=True):
        named = not (is_built_in(spec) or is_entry_point(spec))
        definition = find_definition(config, spec) if named else None
        subject = (FixtureSubject if definition else Subject)(name, spec, settings, worker)
        subject.definition = definition
        try:
            subject.load()
        except UnknownRuntime:
            raise unknown_runtime(spec, fixture_names(config)) from None
        except ConfigurationError:
            raise
        except Exception as error:
            raise ConfigurationError(f"runtime {spec!r} fails to load: {error!r}") from error
        subjects.append(subject)
    return subjects
