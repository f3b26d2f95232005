"""The command explain, for a graph pass."""

import argparse
import shlex
from dataclasses import replace
from functools import partial

from ..core.case import Content
from ..core.judging import judge
from ..core.outcome import FAILURES, Outcome, Verdict
from ..explain.calling_code import calling_code
from ..explain.filing import file_failure
from ..explain.limits import Effort, impatient
from ..explain.pass_code import pass_code
from ..explain.shrinking import Failure, shrink
from ..runtimes.tools import PASS
from ..verdict.passes import judge_pass
from ..verdict.shipping import Shipment
from ..verdict.worker import Worker, checked_timeout


def _show(content: Content, verdict: Verdict) -> None:
    print(f"{verdict.outcome}: {verdict.message}\n{verdict.details}".strip())
    print(content.model_text())


def explain_pass(options: argparse.Namespace, content: Content, effort: Effort) -> Verdict:
    """Prints the verdict, and with --save writes the smallest model that still gets it."""
    spec, runner, timeout = options.graph_pass, options.runtime, checked_timeout(options.timeout)
    with Worker(timeout) as tool, Worker(timeout) as runtime, Worker(timeout) as arbiter:
        version = tool.load(Shipment(spec, role=PASS))["version"]
        facts = runtime.load(Shipment(runner or "c"))

        def c_runtime() -> Worker:
            arbiter.change_to(Shipment("c"))
            return arbiter

        def check(candidate: Content) -> Verdict:
            return judge_pass(candidate, tool, runtime, c_runtime)

        if (verdict := check(content)).outcome not in FAILURES:
            is_right = verdict.outcome is Outcome.PASS
            done = "changes the model rightly" if verdict.changed else "leaves the model as it is"
            print(f"no fault: {spec} {done}" if is_right else f"not judged: {verdict.message}")
            return verdict
        _show(content, verdict)
        if not options.save:
            return verdict
        whole = Failure(content, verdict, "case")
        with impatient(tool, verdict):
            failure = shrink(whole, check, effort, partial(judge, asker=c_runtime()))
        if check(failure.content).outcome is not verdict.outcome:  # a hang, given its whole time
            failure = whole
    print("\nthe time limit ended the shrinking at:" if effort.ran_out else "\nshrunk to:")
    _show(failure.content, failure.verdict)
    overridable = failure.content.model.ir_version >= 4
    calling = pass_code(spec, failure.verdict.message, overridable, options.save)
    calling += calling_code(runner or "c", failure.content, options.save, facts)
    title = f"{spec} {version}".strip()
    files = file_failure(options.save, replace(failure, culprit="pass"), title, calling, timeout)
    words = ["pytest", "--onnx-only", f"--onnx-cases={options.save}", "--onnx-tag=user"]
    words += [f"--onnx-pass={spec}", *([f"--onnx-runtime={runner}"] if runner else [])]
    print(f"saved in {options.save}, with {' and '.join(files)}\nreproduce: {shlex.join(words)}")
    return verdict
