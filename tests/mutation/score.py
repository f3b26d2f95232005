"""Counts the seeded bugs that ONNX's official cases catch, and those that our default tier does.

A catch is a `wrong` verdict from a case that passes without the bug. The official cases keep their
own tolerances, but go through our comparator and errata: it is stricter than ONNX's runner on
integers and sequences. The `mature` batches also meet generated cases, and each of their columns
includes those to its left.
"""

import argparse
import json
import sys

from faults import Fault
from hunting import MATURE, SUITES, TESTED, WITNESSES, hunt, load_batch
from mature_score import hunt_in_tiers
from seeding import Bug

from pytest_onnx_light.core.files import write_atomically


def print_table(bugs, hunts):
    def row(label, group):
        counts = [sum(bug.name in hunts[suite].caught for bug in group) for suite in hunts]
        cells = "".join(f"{count:>7} {count / len(group):>4.0%}" for count in counts)
        print(f"{label:<16}{len(group):>5}{cells}")

    print(f"{'kind':<16}{'bugs':>5}" + "".join(f"{suite:>12}" for suite in hunts))
    for kind in sorted({bug.kind for bug in bugs}):
        row(kind, [bug for bug in bugs if bug.kind == kind])
    row("total", bugs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", choices=(*TESTED, "fresh", *MATURE), default="seeded")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these bugs, in detail")
    parser.add_argument("--record", action="store_true", help=f"update {WITNESSES.name}")
    arguments = parser.parse_args()
    if arguments.record and (arguments.names or arguments.batch not in TESTED):
        parser.error(f"--record needs the whole of one of the batches {' and '.join(TESTED)}")
    mature = arguments.batch in MATURE
    bugs = load_batch(arguments.batch, Fault if mature else Bug)
    if unknown := set(arguments.names) - {bug.name for bug in bugs}:
        parser.error(f"the batch {arguments.batch} has no bug named {min(unknown)}")
    bugs = [bug for bug in bugs if bug.name in arguments.names or not arguments.names]
    if not bugs:
        parser.error(f"the batch {arguments.batch} has no bugs")

    hunts = hunt_in_tiers(bugs) if mature else {suite: hunt(bugs, suite) for suite in SUITES}
    print_table(bugs, hunts)
    if arguments.record:
        witnesses = json.loads(WITNESSES.read_text()) | hunts["ours"].caught
        text = json.dumps(witnesses, indent=1, sort_keys=True)
        write_atomically(WITNESSES, f"{text}\n".encode())
    for bug in bugs:
        if arguments.names:
            catches = (f"{suite} {hunts[suite].caught.get(bug.name, 'none')}" for suite in hunts)
            print(f"{bug.name}: {', '.join(catches)}")
        if bug.name not in hunts["generated" if mature else "ours"].caught:
            operators = " ".join(bug.operators) if mature else bug.op_type
            print(f"survivor: {bug.name} ({operators}, {bug.kind})")
    for result in hunts.values():
        for name, reason in result.broken.items():
            print(f"broken bug: {name} raised {reason}")
        for name in sorted(result.unsound):
            print(f"not counted: {name} is wrong without a bug")
    return int(any(result.broken or result.unsound for result in hunts.values()))


if __name__ == "__main__":
    sys.exit(main())
