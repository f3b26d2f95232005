"""Prints a hash of the files of each of our cases, or of every Nth: `fingerprints.py [N]`."""

import hashlib
import sys

from pytest_onnx_light import TestMode
from pytest_onnx_light.cases import collect
from pytest_onnx_light.registry.export import case_files

if __name__ == "__main__":
    cases = [case for case in collect() if case.mode is TestMode.NODE]
    for case in cases[:: int(sys.argv[1]) if sys.argv[1:] else 1]:
        files = case_files(case.load(), case.tags)
        print(case.name, hashlib.sha256(b"".join(files.values())).hexdigest()[:16])
