"""A comprehension as a callable, which is compiled for each set of shapes that it meets."""

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from . import command
from .command import Error, Form, Pullback, TensorType
from .library import DTYPES, MOST_AXES, Library

_NAMES = dict(zip(DTYPES, ("float32", "float64", "int32", "int64", "uint8", "boolean"), strict=True))


class Operator:
    """Takes tensors and Python numbers, and gives a tensor, or a tuple if the definition has several results."""

    def __init__(self, text: str, entry: str, tuning: "str | os.PathLike[str]") -> None:
        self._text, self._tuning = text, Path(tuning).resolve()
        self._options = [f"--set=entry={entry}"]
        self._libraries: dict[tuple[Form, Any], Library] = {}

    def __call__(self, *arguments: Any) -> Any:
        results = self._apply((), [_accepted(each) for each in arguments])
        return results[0] if len(results) == 1 else tuple(results)

    def tune(self, *arguments: Any, seconds: float = 60, backward: bool = False) -> None:
        """Searches for schedules for arguments of these shapes, and keeps them in the tuning file.

        With `backward` it does so for the gradients of those that require one, and not for the results.
        """
        values = [_accepted(each) for each in arguments]
        pullbacks: tuple[Pullback, ...] = ()
        if backward:
            results = self._run((), values)
            floating = tuple(i for i, each in enumerate(results) if each.is_floating_point())
            wanted = tuple(i for i, each in enumerate(values) if getattr(each, "requires_grad", False))
            if not wanted:
                raise Error("backward=True needs an argument that requires a gradient")
            pullbacks, values = (Pullback(wanted, floating),), [*values, *(results[i] for i in floating)]
        with tempfile.TemporaryDirectory() as folder:
            options = [*self._options, f"--tuning={self._tuning}", f"--seconds={seconds}"]
            command.run("tune", self._text, _form(values, pullbacks, _device_of(values)), Path(folder), options)
        self._libraries.clear()

    def _apply(self, pullbacks: tuple[Pullback, ...], values: Sequence[Any]) -> Sequence[Any]:
        if torch.is_grad_enabled() and any(getattr(each, "requires_grad", False) for each in values):
            results: Sequence[Any] = _Recorded.apply(self, pullbacks, *values)
            return results
        return self._run(pullbacks, values)

    def _run(self, pullbacks: tuple[Pullback, ...], values: Sequence[Any]) -> list[Any]:
        device = _device_of(values)
        form = _form(values, pullbacks, device)
        tensors = [_in_place(each) for each in values if not isinstance(each, int)]
        with _working_on(device) if device.type == "cuda" else contextlib.nullcontext():
            library = self._libraries.get((form, device))
            if library is None:
                library = self._libraries[form, device] = self._build(form, tensors, device)
            return library(tensors)

    def _build(self, form: Form, tensors: Sequence[Any], device: Any) -> Library:
        tuning = [f"--tuning={self._tuning}"] if self._tuning.exists() else []
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            command.run("build", self._text, form, folder, [*self._options, *tuning, "-o", "libop.so"])
            return Library(folder / "libop.so", (folder / "op.h").read_text(encoding="utf-8"), tensors, device)


def define(text: str, entry: str = "", *, tuning: "str | os.PathLike[str]" = "wick-tuning.json") -> Operator:
    """`entry` chooses among several definitions. The tuning file is used if it exists."""
    return Operator(text, entry, tuning)


class _Recorded(torch.autograd.Function):
    """The operator or a derivative of it. The backward pass is one more of these, so there is any order."""

    @staticmethod
    def forward(ctx: Any, operator: Operator, pullbacks: tuple[Pullback, ...], *values: Any) -> tuple[Any, ...]:
        ctx.operator, ctx.pullbacks = operator, pullbacks
        ctx.constants = {i: each for i, each in enumerate(values) if isinstance(each, int)}
        ctx.save_for_backward(*(None if isinstance(each, int) else each for each in values))
        ctx.set_materialize_grads(False)
        results = operator._run(pullbacks, values)
        ctx.mark_non_differentiable(*(each for each in results if not each.is_floating_point()))
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *given: Any) -> tuple[Any, ...]:
        values = [ctx.constants.get(i, each) for i, each in enumerate(ctx.saved_tensors)]
        wanted = tuple(i for i, needs in enumerate(ctx.needs_input_grad[2:]) if needs)
        used = tuple(i for i, each in enumerate(given) if each is not None)
        found = {}
        if used:
            pullbacks = (*ctx.pullbacks, Pullback(wanted, used))
            gradients = ctx.operator._apply(pullbacks, [*values, *(given[i] for i in used)])
            found = {i: each.to(values[i].device) for i, each in zip(wanted, gradients, strict=True)}
        return None, None, *(found.get(i) for i in range(len(values)))


def _accepted(argument: Any) -> Any:
    """A float becomes a tensor, so that a new value needs no new code."""
    if isinstance(argument, int):
        if not -(2**63) < argument < 2**63:
            raise Error(f"{argument} does not fit 64 bits")
        return int(argument)
    if isinstance(argument, float):
        return torch.tensor(argument, dtype=torch.float64, device="cpu")
    if not isinstance(argument, torch.Tensor):
        raise TypeError(f"an argument must be a tensor or a number, and not {type(argument).__name__}")
    if argument.dtype not in _NAMES or argument.layout != torch.strided or argument.ndim > MOST_AXES:
        raise Error(f"a tensor must be dense, with up to {MOST_AXES} axes, and one of {', '.join(_NAMES.values())}")
    return argument


def _device_of(values: Sequence[Any]) -> Any:
    devices = {each.device for each in values if getattr(each, "ndim", 0) > 0} or {torch.device("cpu")}
    device = next(iter(devices))
    if len(devices) > 1 or device.type not in ("cpu", "cuda"):
        raise Error(f"the tensors must be on the CPU or on one CUDA device, not {', '.join(sorted(map(str, devices)))}")
    return device


def _form(values: Sequence[Any], pullbacks: tuple[Pullback, ...], device: Any) -> Form:
    types = tuple(x if isinstance(x, int) else TensorType(_NAMES[x.dtype], x.shape) for x in values)
    return Form(types, pullbacks, device.type)


def _in_place(tensor: Any) -> Any:
    """The tensor itself, unless a library could not read it where it is."""
    return tensor.resolve_neg().contiguous() if tensor.ndim else tensor.resolve_neg().cpu()


@contextlib.contextmanager
def _working_on(device: Any) -> Iterator[None]:
    """A library has a stream of its own, and has finished when it returns."""
    with torch.cuda.device(device):
        torch.cuda.current_stream().synchronize()
        yield
