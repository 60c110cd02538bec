"""Runs the commands that pages show, with the Wick that is under test."""

import argparse
import os
import subprocess
import sys
import unittest
from dataclasses import dataclass
from pathlib import Path

from excerpts import check_shows
from pages import ROOT, Block, PageError


@dataclass
class Installation:
    command: Path = ROOT / "build" / "bin" / "wick"
    build: Path = ROOT / "build"


wick = Installation()


def main() -> None:
    """Runs the tests of the calling file. The arguments after the first two are unittest's."""
    parser = argparse.ArgumentParser()
    parser.add_argument("command", type=Path, help="the wick command")
    parser.add_argument("build", type=Path, help="the build folder")
    arguments, rest = parser.parse_known_args()
    wick.command, wick.build = arguments.command.absolute(), arguments.build.absolute()
    unittest.main(argv=[sys.argv[0], *rest])


class Terminal:
    """A shell in one folder. `wick` is on its path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.outputs: dict[str, str] = {}

    def run(self, command: str, place: str) -> str:
        """What the command writes to both streams. It must succeed, and runs only once."""
        if command not in self.outputs:
            path = f"{wick.command.parent}{os.pathsep}{os.environ['PATH']}"
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", command],
                cwd=self.folder,
                env={**os.environ, "PATH": path, "WICK_ROOT": str(ROOT), "WICK_BUILD": str(wick.build)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                check=False,
            )
            if done.returncode != 0:
                raise PageError(f"{place}: `{command}` ended with status {done.returncode}:\n{done.stdout}")
            self.outputs[command] = done.stdout
        return self.outputs[command]

    def check_excerpt(self, block: Block) -> None:
        """For a block whose marker names a file, or a command after a `$`."""
        source = block.argument
        if source.startswith("$"):
            return check_shows(block, source, self.run(source[1:].strip(), block.place))
        # A lesson runs in a copy of the course, so Wick's own files are named from the root.
        for path in (self.folder / source, ROOT / source):
            if path.is_file():
                return check_shows(block, source, path.read_text(encoding="utf-8"))
        raise PageError(f"{block.place}: there is no file '{source}'")

    def check_session(self, block: Block) -> None:
        """For a block of commands, each after a `$` and followed by all that it prints."""
        lines = block.text.splitlines(keepends=True)
        starts = [index for index, line in enumerate(lines) if line.startswith("$ ")]
        if starts[:1] != [0]:
            raise PageError(f"{block.place}: a console block starts with '$ ' and a command")
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            command = lines[start][2:].strip()
            shown = Block(block.page, block.line + start + 1, "", "".join(lines[start + 1 : end]))
            check_shows(shown, command, self.run(command, f"{block.page}:{block.line + start}"), whole=True)
