"""python -m pytest_onnx_light"""

from .cli import main

raise SystemExit(main())
