"""The case names that users may rely on. Run this file to add today's new ones to the record.

`released.txt.xz` has a line for each: the name, its operators, its opset and its types.
"""

import lzma
import sys
from pathlib import Path

from pytest_onnx_light.cases import collect
from pytest_onnx_light.core.files import write_atomically

RECORD = Path(__file__).with_name("released.txt.xz")
# The newest onnx that the record was made with. Older ones cannot express every case.
RECORDED_UNDER = (1, 24)


def meaning(case):
    operators = case.op_type or ",".join(case.operators)
    return f"{operators} {case.opset} {','.join(case.dtypes) or '-'}"


def meanings(cases):
    return {case.name: meaning(case) for case in cases}


def read_record():
    return dict(
        line.split(" ", 1) for line in lzma.decompress(RECORD.read_bytes()).decode().splitlines()
    )


def breaches(promised, offered):
    return [
        f"{name} was {was}, and is {offered.get(name, 'gone')}"
        for name, was in promised.items()
        if offered.get(name) != was
    ]


if __name__ == "__main__":
    released, current = read_record(), meanings(collect())
    if broken := breaches(released, current):
        sys.exit("\n".join(broken))
    text = "".join(f"{name} {what}\n" for name, what in sorted(current.items()))
    write_atomically(RECORD, lzma.compress(text.encode(), preset=9))
    print(f"{len(current) - len(released)} names added")
