"""A coverage-guided campaign on the loader and the kernels. See docs/c-runtime.md.

Each operator is fuzzed in a process of its own, so a crash ends only that operator's turn.
"""

import argparse
import hashlib
import os
import pickle
import re
import sys
import traceback
from pathlib import Path

import atheris
from perturbations import perturbed
from specimens import cases_by_operator, seeds

with atheris.instrument_imports(include=["pytest_onnx_light"]):  # what is left is the runtime
    import trial

SEEDS = 24  # for each operator


def save(folder, data):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def fuzz(operator, folder, runs):
    corpus, faults = folder / "corpus" / operator, folder / "faults"
    if not corpus.exists():
        for specimen in seeds(operator, SEEDS * (8 if operator == "models" else 1)):
            save(corpus, pickle.dumps(specimen))
    faults.mkdir(exist_ok=True)
    seen = set()

    def mutate(data, longest, seed):
        mutant = pickle.dumps(perturbed(pickle.loads(data), seed)) if data else data
        return mutant if len(mutant) <= longest else data

    def attempt(data):
        try:
            if data:
                trial.try_specimen(pickle.loads(data))
        except Exception as error:
            if (kind := re.sub(r"\d+", "", repr(error))[:40]) not in seen:
                seen.add(kind)
                (faults / f"{operator}-fault-{hashlib.sha1(data).hexdigest()}").write_bytes(data)
                traceback.print_exc()

    options = f"-runs={runs} -print_funcs=0 -max_len=200000 -len_control=0 -mutate_depth=2"
    options += " -cross_over=0 -timeout=600 -rss_limit_mb=3000 -print_final_stats=1"
    options += " -entropic_scale_per_exec_time=1"
    arguments = [
        sys.argv[0],
        *options.split(),
        f"-artifact_prefix={faults}/{operator}-",
        str(corpus),
    ]
    trial.take_over_process()
    atheris.Setup(arguments, attempt, custom_mutator=mutate)
    atheris.Fuzz()


def take_turn(operator, folder, runs):
    """The number of inputs tried, and whether one was a fault."""
    log = folder / f"{operator}.log"
    if not (child := os.fork()):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644), sys.stderr.fileno())
        fuzz(operator, folder, runs)
    status = os.waitpid(child, 0)[1]
    text = log.read_text(errors="replace")
    counts = re.findall(r"(?m)^(?:#|stat::number_of_executed_units: )(\d+)", text)
    return int(counts[-1]) if counts else 0, status != 0 or "Traceback" in text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the corpus, the logs and the faults")
    parser.add_argument("operators", nargs="*", help="all of them by default")
    parser.add_argument("--runs", type=int, default=5000, help="for each operator")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.environ.pop("LD_PRELOAD", None)  # the symbolizer cannot load it
    known = list(cases_by_operator())
    if unknown := set(options.operators) - set(known):
        parser.error(f"there are no cases of {min(unknown)}")
    failed = False
    for operator in options.operators or known:
        tried, faulty = take_turn(operator, options.folder, options.runs)
        print(f"{operator}: {tried} inputs{', FAULT' if faulty else ''}", flush=True)
        failed |= faulty
    return failed


if __name__ == "__main__":
    sys.exit(main())
