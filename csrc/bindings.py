"""Write the C source of the cffi extension that exposes api.h. The build runs this."""

import re
import sys
from pathlib import Path

from cffi import FFI

HOOKS = """
extern "Python" int poll_hook(void *context);
extern "Python" int trace_hook(void *context, int node, ol_value *const *outputs, int count);
extern "Python" ol_value *host_hook(void *context, int node, ol_value *const *inputs, int count);
"""

header = Path(__file__).with_name("api.h").read_text(encoding="utf-8")
ffi = FFI()
ffi.cdef(re.sub(r"(?m)^#.*$", "", header) + HOOKS)
ffi.set_source("pytest_onnx_light.reference._native", '#include "api.h"')
ffi.emit_c_code(sys.argv[1])
