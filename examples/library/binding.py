"""Calls any library that Wick made, with nothing but ctypes. The structs are those of its header."""

import ctypes
from pathlib import Path
from typing import Any

DTYPES = {ctypes.c_float: 1, ctypes.c_double: 2, ctypes.c_int32: 3, ctypes.c_int64: 4, ctypes.c_uint8: 5}
Shape = ctypes.c_int64 * 8
TYPE_FIELDS = (("dtype", ctypes.c_int32), ("rank", ctypes.c_int32), ("shape", Shape))


class Input(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), *TYPE_FIELDS)


class Output(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("capacity", ctypes.c_size_t), ("bytes", ctypes.c_size_t), *TYPE_FIELDS)


def input_of(array: "ctypes.Array[Any]", *shape: int) -> object:
    """The array must outlive the call."""
    return ctypes.byref(Input(ctypes.addressof(array), DTYPES[array._type_], len(shape), Shape(*shape)))


def output_to(array: "ctypes.Array[Any]") -> object:
    return ctypes.byref(Output(ctypes.addressof(array), ctypes.sizeof(array)))


class Model:
    """An open model, with one context."""

    def __init__(self, library: str, prefix: str, weights: str | None) -> None:
        self._library, self._prefix = ctypes.CDLL(str(Path(library).resolve())), prefix
        self._model, self._context = ctypes.c_void_p(), ctypes.c_void_p()
        self._checked("open", weights and weights.encode(), ctypes.byref(self._model))
        self._checked("create_context", self._model, ctypes.byref(self._context))

    def call(self, function: str, *arguments: object) -> None:
        self._checked(function, self._context, *arguments)

    def close(self) -> None:
        self._library[f"{self._prefix}_destroy_context"](self._context)
        self._library[f"{self._prefix}_close"](self._model)

    def _checked(self, function: str, *arguments: object) -> None:
        error = ctypes.create_string_buffer(512)
        if self._library[f"{self._prefix}_{function}"](*arguments, error) != 0:
            raise RuntimeError(error.value.decode(errors="replace"))
