#!/usr/bin/env python3
"""The throughput of data-parallel training of the GPT workload, on ranks of one thread each.

Each count of ranks shares out the workload's batch of 8, and then a batch of 8 for each rank. All are compared with the
faster of two programs on one thread: this one on one rank, and the workload itself, which has no collectives.
As many copies of that, which never meet, show how much the machine's cores give together at the time.
"""

import argparse
import os
import statistics
from pathlib import Path
from typing import NamedTuple

from harness import machine
from harness.builder import Builder

BATCH = 8


class Row(NamedTuple):
    processes: int
    batch: int  # of them all
    collectives: bool = True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[2])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--wick", type=Path)
    options = parser.parse_args()
    builder = Builder.create(machine.ROOT / "build" / "benchmarks", options.wick)
    sources = machine.ROOT / "benchmarks"
    mpirun = ["mpirun", "--bind-to", "none", "--oversubscribe", *["--allow-run-as-root"] * (os.geteuid() == 0), "-n"]

    plain = builder.build(sources / "workloads" / "gpt.cpp", "gpt", [])
    commands: dict[Row, machine.Command] = {}
    for n in (1, *options.ranks):
        commands[Row(n, n * BATCH, False)] = [*mpirun, str(n), plain, "--seconds", "1"]
        for batch in sorted({BATCH, n * BATCH}):
            program = builder.build(sources / "ranks.cpp", f"ranks_{batch}", [f"batch={batch}"])
            commands[Row(n, batch)] = [*mpirun, str(n), program]
    rounds = [
        {
            row: machine.run_for_json(command, row.processes, {"OMP_NUM_THREADS": "1"})
            for row, command in commands.items()
        }
        for _ in range(options.rounds)
    ]

    times = {row: [each[row]["step_ms"] for each in rounds] for row in commands}
    alone = min(statistics.median(each) for row, each in times.items() if row.processes == 1)
    print(f"{machine.processor()}; {rounds[0][Row(1, BATCH)]['parameters']} parameters\n")
    print("| Ranks | Batch | Step, ms (spread) | Throughput |\n|---|---|---|---|")
    for row, each in times.items():
        step = statistics.median(each)
        print(
            f"| {row.processes}{'' if row.collectives else ', with no collectives'} | {row.batch} "
            f"| {step:.1f} ({min(each):.1f} to {max(each):.1f}) | {alone / step * row.batch / BATCH:.2f} |"
        )


if __name__ == "__main__":
    machine.exit_on_failure(main)
