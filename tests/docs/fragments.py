"""Joins pieces of C++ from the pages into one translation unit, and has the compiler check it."""

import os
import re
import subprocess

from commands import wick
from pages import ROOT, Block

INCLUDE = re.compile(r"^ *#include .*$", re.MULTILINE)
WHOLE_FILE = re.compile(r"^(#include|void snippet\(|int main\()", re.MULTILINE)


def joined(blocks: list[Block]) -> str:
    """Each block gets a namespace, so its headers come first. `#line` makes errors name the page."""
    headers, bodies = [], []
    for number, block in enumerate(blocks):
        headers += [f'#line {block.line} "{block.page}"\n{line}\n' for line in INCLUDE.findall(block.argument)]
        headers += [f'#line {block.line} "{block.page}"\n{line}\n' for line in INCLUDE.findall(block.text)]
        is_statements = block.marker != "declarations" and not WHOLE_FILE.search(block.text)
        code = f'\n#line {block.line} "{block.page}"\n{INCLUDE.sub("", block.text)}\n'
        bodies += [
            f"namespace fragment_{number} {{\n",
            "" if INCLUDE.search(block.text) else "using namespace wick;\n",
            f'#line {block.line} "{block.page} (its marker)"\n{INCLUDE.sub("", block.argument)}\n',
            f"void statements() {{{code}}}\n" if is_statements else code,
            "}\n",
        ]
    return "".join(headers + bodies)


def compile_errors(blocks: list[Block]) -> str:
    """What the compiler says, if it rejects any of the blocks."""
    folders = [ROOT / "include", wick.build / "include", ROOT / "tests", ROOT / "benchmarks" / "workloads"]
    command = [os.environ.get("CXX", "g++"), "-std=c++20", "-fsyntax-only", "-Werror=return-type"]
    command += [f"-I{folder}" for folder in folders]
    command += ["-include", "wick/tools/stager/prelude.hpp", "-x", "c++", "-"]
    done = subprocess.run(command, input=joined(blocks), cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    return "" if done.returncode == 0 else done.stderr or f"the compiler ended with status {done.returncode}"
