#!/usr/bin/env python3
"""Times `wick run` of some lessons after an edit and unchanged, and training steps beside a process that spins."""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import machine
from harness.builder import Builder

LESSONS = ["08-fusion-and-memory/descend.cpp", "05-branches-and-loops/native.cpp", "06-recursion/native.cpp"]
WORKLOADS = ["lstm", "mlp", "cnn"]
ROUNDS = 5


def seconds_to_run(wick: Path, source: Path) -> float:
    start = time.perf_counter()
    command: machine.Command = [wick, "run", source]
    variables = {"WICK_CACHE_DIR": str(source.parents[1] / "cache")}
    if status := subprocess.run(**machine.pinned(command, len(machine.cores()), variables), check=False).returncode:
        raise machine.failed(command, status)
    return time.perf_counter() - start


def lesson_row(wick: Path, lesson: str, folder: Path) -> str:
    """The first run fills the cache with headers. Each edit changes the emitted program too."""
    source = folder / lesson
    text = source.read_text()
    seconds_to_run(wick, source)
    edited, unchanged = [], []
    for number in range(ROUNDS):
        source.write_text(text.replace("void snippet() {", f'void snippet() {{ print("edit {number}");'))
        edited.append(seconds_to_run(wick, source))
        unchanged.append(seconds_to_run(wick, source))
    return f"| {lesson} | {statistics.median(edited):.1f} | {statistics.median(unchanged):.2f} |"


def step_ms(program: Path) -> float:
    return float(machine.run_for_json([program, "--seconds", "1.5"], len(machine.cores()))["step_ms"])


def step_ms_when_busy(program: Path) -> float:
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as spinner:
        try:
            return step_ms(program)
        finally:
            spinner.kill()


def main() -> None:
    builder = Builder.create(machine.ROOT / "build" / "benchmarks")
    print(f"{machine.processor()}\n\n| Lesson | After an edit, s | Unchanged, s |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(machine.ROOT / "docs" / "course", folder, dirs_exist_ok=True)
        for lesson in LESSONS:
            print(lesson_row(builder.wick, lesson, Path(folder)), flush=True)
    print("\n| Workload | Step, ms | Beside a spinning process | Ratio |\n|---|---|---|---|")
    for name in WORKLOADS:
        program = builder.build(machine.ROOT / "benchmarks" / "workloads" / f"{name}.cpp", name, [])
        rounds = [(step_ms(program), step_ms_when_busy(program)) for _ in range(ROUNDS)]
        alone, busy = map(statistics.median, zip(*rounds, strict=True))
        print(f"| `{name}` | {alone:.3g} | {busy:.3g} | {busy / alone:.2f} |", flush=True)


if __name__ == "__main__":
    machine.exit_on_failure(main)
