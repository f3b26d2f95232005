"""ONNX's element types, and how numpy holds each."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .errors import Unsupported

Array: TypeAlias = NDArray[Any]
Kind: TypeAlias = Literal["bool", "signed", "unsigned", "float", "complex", "string"]


@dataclass(frozen=True, eq=False)
class ElementType:
    """A row of the table below. For floats, `lowest` and `highest` are finite."""

    code: int
    onnx_name: str  # as in TensorProto: FLOAT
    name: str  # as in case names: float32
    dtype: np.dtype[Any]
    kind: Kind
    bits: int
    lowest: Any = 0
    highest: Any = 1
    mantissa: int = 0
    min_exponent: int = 0  # of the least normal number
    specials: frozenset[str] = field(default_factory=frozenset)  # of "nan", "inf" and "-0"

    def __repr__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.kind == "float"

    @property
    def is_integer(self) -> bool:
        return self.kind in ("signed", "unsigned")

    @property
    def is_inexact(self) -> bool:
        return self.kind in ("float", "complex")

    @property
    def epsilon(self) -> float:
        """The step from 1 to the next number."""
        return 2.0**-self.mantissa

    @property
    def least_normal(self) -> float:
        return 2.0**self.min_exponent

    @property
    def least_positive(self) -> float:
        return self.least_normal * self.epsilon


def _dtype(name: str) -> np.dtype[Any]:
    return np.dtype(getattr(ml_dtypes, name, name))


def _integer(code: int, bits: int, signed: bool) -> ElementType:
    name = f"{'' if signed else 'u'}int{bits}"
    lowest = -(1 << bits - 1) if signed else 0
    kind: Kind = "signed" if signed else "unsigned"
    highest = lowest + (1 << bits) - 1
    return ElementType(code, name.upper(), name, _dtype(name), kind, bits, lowest, highest)


def _float(code: int, onnx_name: str, numpy_name: str, specials: str) -> ElementType:
    dtype = _dtype(numpy_name)
    info = ml_dtypes.finfo(dtype)
    name = numpy_name if info.bits > 8 else onnx_name.lower()
    limits = float(info.min), float(info.max), info.nmant, info.minexp
    flags = frozenset(specials.split())
    return ElementType(code, onnx_name, name, dtype, "float", info.bits, *limits, flags)


def _complex(code: int, part: ElementType) -> ElementType:
    name = f"complex{2 * part.bits}"
    limits = part.lowest, part.highest, part.mantissa, part.min_exponent, part.specials
    return ElementType(code, name.upper(), name, _dtype(name), "complex", 2 * part.bits, *limits)


FLOAT32 = _float(1, "FLOAT", "float32", "nan inf -0")
UINT8 = _integer(2, 8, signed=False)
INT8 = _integer(3, 8, signed=True)
UINT16 = _integer(4, 16, signed=False)
INT16 = _integer(5, 16, signed=True)
INT32 = _integer(6, 32, signed=True)
INT64 = _integer(7, 64, signed=True)
STRING = ElementType(8, "STRING", "string", np.dtype(object), "string", 0)
BOOL = ElementType(9, "BOOL", "bool", np.dtype(bool), "bool", 8)
FLOAT16 = _float(10, "FLOAT16", "float16", "nan inf -0")
FLOAT64 = _float(11, "DOUBLE", "float64", "nan inf -0")
UINT32 = _integer(12, 32, signed=False)
UINT64 = _integer(13, 64, signed=False)
COMPLEX64 = _complex(14, FLOAT32)
COMPLEX128 = _complex(15, FLOAT64)
BFLOAT16 = _float(16, "BFLOAT16", "bfloat16", "nan inf -0")
FLOAT8E4M3FN = _float(17, "FLOAT8E4M3FN", "float8_e4m3fn", "nan -0")
FLOAT8E4M3FNUZ = _float(18, "FLOAT8E4M3FNUZ", "float8_e4m3fnuz", "nan")
FLOAT8E5M2 = _float(19, "FLOAT8E5M2", "float8_e5m2", "nan inf -0")
FLOAT8E5M2FNUZ = _float(20, "FLOAT8E5M2FNUZ", "float8_e5m2fnuz", "nan")
UINT4 = _integer(21, 4, signed=False)
INT4 = _integer(22, 4, signed=True)
FLOAT4E2M1 = _float(23, "FLOAT4E2M1", "float4_e2m1fn", "-0")
FLOAT8E8M0 = _float(24, "FLOAT8E8M0", "float8_e8m0fnu", "nan")
UINT2 = _integer(25, 2, signed=False)
INT2 = _integer(26, 2, signed=True)
FLOAT6E2M3 = _float(27, "FLOAT6E2M3", "float6_e2m3fn", "-0")
FLOAT6E3M2 = _float(28, "FLOAT6E3M2", "float6_e3m2fn", "-0")

ELEMENT_TYPES = tuple(value for value in globals().values() if isinstance(value, ElementType))
BY_CODE = {type_.code: type_ for type_ in ELEMENT_TYPES}
BY_DTYPE = {type_.dtype: type_ for type_ in ELEMENT_TYPES}
# Schemas write "float" and "double"; numpy and ml_dtypes have spellings of their own.
BY_NAME = {
    spelling: type_
    for type_ in ELEMENT_TYPES
    for spelling in (type_.name, type_.onnx_name.lower(), type_.dtype.name)
}


def decline_newer_type(code: int) -> None:
    """Raise Unsupported for a type that the installed onnx has, and the table above lacks."""
    if code and code not in BY_CODE and code in TensorProto.DataType.values():
        name = TensorProto.DataType.Name(code)
        raise Unsupported(f"the element type {name} is newer than this pytest-onnx-light")


def element_type(dtype: np.dtype[Any]) -> ElementType | None:
    """The type that an array of this dtype holds, in either byte order."""
    if dtype.kind in "UT":
        return STRING
    return BY_DTYPE.get(dtype) or (None if dtype.isnative else BY_DTYPE.get(dtype.newbyteorder()))


def type_of(array: Array) -> ElementType:
    type_ = element_type(array.dtype)
    if type_ is None:
        raise TypeError(f"{array.dtype} is not an ONNX element type")
    return type_


def widen(array: Array) -> Array:
    """The same values as float64, complex128 or int64. bool, uint64 and strings stay."""
    type_ = type_of(array)
    if type_.is_inexact:
        with np.errstate(invalid="ignore"):  # for signalling NaNs
            return array.astype(np.float64 if type_.is_float else np.complex128)
    return array.astype(np.int64) if type_.is_integer and type_ is not UINT64 else array
