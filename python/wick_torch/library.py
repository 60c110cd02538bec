"""Calls a library that Wick built, on the memory of torch tensors. The structs are those of its C header."""

import ctypes
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from .command import Error

DTYPES = (torch.float32, torch.float64, torch.int32, torch.int64, torch.uint8, torch.bool)  # numbered from 1
MOST_AXES = 8
_OUTPUT_TOO_SMALL = 2
_TYPE = (("dtype", ctypes.c_int32), ("rank", ctypes.c_int32), ("shape", ctypes.c_int64 * MOST_AXES))


class _Input(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), *_TYPE)


class _Output(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("capacity", ctypes.c_size_t), ("bytes", ctypes.c_size_t), *_TYPE)


class Library:
    """One for fixed shapes, with the prefix `op`. Threads take turns in its one context."""

    def __init__(self, path: Path, header: str, like: Sequence[Any], device: Any) -> None:
        self._code, self._error = ctypes.CDLL(str(path)), ctypes.create_string_buffer(512)
        self._device, self._turn = device, threading.Lock()
        model, context = ctypes.c_void_p(), ctypes.c_void_p()
        self._check(self._code.op_open(None, ctypes.byref(model), self._error))
        weakref.finalize(self, _close, self._code, model, context).atexit = False
        self._check(self._code.op_create_context(model, ctypes.byref(context), self._error))
        self._inputs = [_Input(x.data_ptr(), DTYPES.index(x.dtype) + 1, x.ndim, tuple(x.shape)) for x in like]
        self._outputs = [_Output() for _ in range(header.count("//   gives "))]
        self._arguments = [context, *map(ctypes.byref, [*self._inputs, *self._outputs]), self._error]
        if (status := self._code.op_run(*self._arguments)) != _OUTPUT_TOO_SMALL:  # which tells the outputs' types
            self._check(status)
        self._types = [(each.shape[: each.rank], DTYPES[each.dtype - 1]) for each in self._outputs]
        for each in self._outputs:
            each.capacity = each.bytes

    def __call__(self, tensors: Sequence[Any]) -> list[Any]:
        """The tensors are contiguous. Those with no axes are on the host, as such results are at first."""
        results = [torch.empty(s, dtype=dtype, device=self._device if s else "cpu") for s, dtype in self._types]
        with self._turn:
            for argument, tensor in zip((*self._inputs, *self._outputs), (*tensors, *results), strict=True):
                argument.data = tensor.data_ptr()
            self._check(self._code.op_run(*self._arguments))
        return [each if each.ndim else each.to(self._device) for each in results]

    def _check(self, status: int) -> None:
        if status != 0:
            raise Error(self._error.value.decode(errors="replace"))


def _close(code: ctypes.CDLL, model: ctypes.c_void_p, context: ctypes.c_void_p) -> None:
    code.op_destroy_context(context)
    code.op_close(model)
