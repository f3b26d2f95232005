"""Prints a hash of the files of each of our cases, or of a sample: `fingerprints.py [N]`.

The sample is every Nth case, and those with products large enough for BLAS to use threads.
"""

import hashlib
import sys

from pytest_onnx_light import TestMode
from pytest_onnx_light.cases import collect
from pytest_onnx_light.registry.casefiles.export import data_files

if __name__ == "__main__":
    cases = [case for case in collect() if case.mode is TestMode.NODE]
    step = int(sys.argv[1]) if sys.argv[1:] else 1
    for case in (c for i, c in enumerate(cases) if i % step == 0 or "many_channels" in c.name):
        content = case.load()
        files = content.model.SerializeToString(), *data_files(content, case.tags).values()
        print(case.name, hashlib.sha256(b"".join(files)).hexdigest()[:16])
