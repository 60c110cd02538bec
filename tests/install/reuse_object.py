"""A compiler launcher, like ccache, whose cache is another build of Wick: BUILD SOURCE BUILD SOURCE COMMAND...

The first two folders are that build's, and the next two the same ones of the build that is running. If the command and
every file that it read there are the same but for those folders, the object is copied. Any other command runs.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


class Twins:
    """Turns the paths of the running build into those of the finished one, and back."""

    def __init__(self, build: str, source: str, new_build: str, new_source: str) -> None:
        self.build = Path(build)
        self.pairs = [(build, new_build), (source, new_source)]
        self.relative = f"{os.path.relpath(new_build)}/"

    def old(self, text: str) -> str:
        for old, new in self.pairs:
            text = text.replace(new, old)
        return text.removeprefix(self.relative)

    def new(self, file: str) -> str:
        for old, new in self.pairs:
            if file.startswith(f"{old}/"):
                return new + file.removeprefix(old)
        return file

    def same_text(self, file: str) -> bool:
        twin = Path(self.new(file))
        return str(twin) == file or (twin.is_file() and self.old(twin.read_text()) == Path(file).read_text())


def reuse(twins: Twins, command: list[str]) -> bool:
    output, rule = command[command.index("-o") + 1], command[command.index("-MF") + 1]
    start = command.index("-MD")  # compile_commands.json leaves out -MD -MT TARGET -MF FILE
    words = [twins.old(word) for word in command[:start] + command[start + 5 :]]
    known = json.loads((twins.build / "compile_commands.json").read_text())
    if not any(shlex.split(each["command"]) == words for each in known if each["file"] == words[-1]):
        return False
    built = twins.build / twins.old(output)
    listed = subprocess.run(["ninja", "-t", "deps", twins.old(output)], cwd=twins.build, capture_output=True, text=True)
    head, *lines = listed.stdout.strip().splitlines() or [""]
    inputs = [str(twins.build / line.strip()) for line in lines]
    if not head.endswith("(VALID)") or not all(map(twins.same_text, inputs)):
        return False
    if any(os.path.getmtime(file) > built.stat().st_mtime for file in inputs):
        return False
    shutil.copyfile(built, output)
    Path(rule).write_text(f"{output}: " + " ".join(twins.new(file).replace(" ", "\\ ") for file in inputs) + "\n")
    return True


if __name__ == "__main__" and not reuse(Twins(*sys.argv[1:5]), sys.argv[5:]):
    os.execvp(sys.argv[5], sys.argv[5:])
