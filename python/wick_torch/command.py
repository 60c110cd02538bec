"""Runs the `wick` command on one form of an operator."""

import os
import shutil
import subprocess
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Error(RuntimeError):
    """A fault in a comprehension or in its arguments, as Wick reports it."""


class TensorType(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


class Pullback(NamedTuple):
    """A derivative of a function. It takes that one's arguments, and then the gradients of some of its results."""

    arguments: tuple[int, ...]  # those whose gradients it gives
    results: tuple[int, ...]


@dataclass(frozen=True)
class Form:
    """What one library is specialised for."""

    arguments: tuple[TensorType | int, ...]  # integers are constants, since they may be strides or sizes
    pullbacks: tuple[Pullback, ...]  # each of the one before
    backend: str

    def snippet(self) -> str:
        tensors = {i: each for i, each in enumerate(self.arguments) if isinstance(each, TensorType)}
        positions = {i: position for position, i in enumerate(tensors)}
        own = self.arguments[: len(self.arguments) - sum(len(each.results) for each in self.pullbacks)]
        operands = [f"x[{positions[i]}]" if i in tensors else f"int64_t{{{each}}}" for i, each in enumerate(own)]
        inputs = [
            f'{{"x{i}", {each.dtype}, {_listed(f"int64_t{{{size}}}" for size in each.shape)}}}'
            for i, each in tensors.items()
        ]
        steps = [
            f"f = pulledBack(f, {_listed(positions[i] for i in each.arguments)}, {_listed(each.results)});"
            for each in self.pullbacks
        ]
        count = len(self.pullbacks[-1].arguments) if self.pullbacks else "op.outputNames().size()"
        return f"""{_PREAMBLE}
void snippet() {{
  const auto op = Comprehension::fromFile("comprehension.tc", setting<std::string>("entry", ""));
  Formula f = [&](const Tensors& x) {{ return op.run({_listed(operands)}); }};
  {" ".join(steps)}
  std::vector<std::string> outputs({count}, "y");
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] += std::to_string(i);
  entryPoint("run", {_listed(inputs)}, outputs, [&]({", ".join(f"const Rep<Tensor>& x{i}" for i in tensors)}) {{
    return f(Tensors{_listed(f"x{i}" for i in tensors)});
  }});
}}
"""


def _listed(items: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, items)) + "}"


_PREAMBLE = """#include <wick/wick.hpp>
using namespace wick;
using Tensors = std::vector<Rep<Tensor>>;
using Formula = std::function<Tensors(const Tensors&)>;

Formula pulledBack(Formula f, std::vector<size_t> arguments, std::vector<size_t> results) {
  return [=](const Tensors& given) {
    const size_t own = given.size() - results.size();
    Tensors at;
    for (size_t i : arguments) at.push_back(given[i]);
    const auto chosenResults = [&](const Tensors& moved) {
      Tensors x(given.begin(), given.begin() + own), chosen;
      for (size_t i = 0; i < arguments.size(); ++i) x[arguments[i]] = moved[i];
      const Tensors y = f(x);
      for (size_t i : results) chosen.push_back(y[i]);
      return chosen;
    };
    return vjp(chosenResults, at).second(Tensors(given.begin() + own, given.end()));
  };
}
"""


def run(action: str, text: str, form: Form, folder: Path, options: Sequence[str]) -> None:
    """Writes the sources into the folder, and runs `wick` there. The progress of tuning is not held back."""
    command = shutil.which(os.environ.get("WICK", "wick"))
    if command is None:
        raise Error("the wick command was not found: put it on PATH, or name it in the variable WICK")
    (folder / "comprehension.tc").write_text(text, encoding="utf-8")
    (folder / "operator.cpp").write_text(form.snippet(), encoding="utf-8")
    words = [os.path.abspath(command), action, "operator.cpp", "--library", f"--backend={form.backend}", *options]
    errors = None if action == "tune" else subprocess.PIPE
    done = subprocess.run(words, cwd=folder, stderr=errors, encoding="utf-8", errors="replace", check=False)
    if done.returncode != 0:
        raise Error((done.stderr or f"wick {action} failed").rstrip())
    if done.stderr:
        warnings.warn(done.stderr.rstrip(), stacklevel=1)
