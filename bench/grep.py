"""The section of the figures that runs `blocksort grep`."""

import statistics
import time

from measure import RUNS, Bench, Command, Figures, output

WORD = "elephant"


def timed_output(command: Command, runs: int) -> tuple[float, set[bytes]]:
    """The median wall time of a whole process whose output is read, and each different output."""
    times, outputs = [], set()
    for _ in range(runs):
        start = time.perf_counter()
        outputs.add(output(command))
        times.append(time.perf_counter() - start)
    return statistics.median(times), outputs


def grep_command(bench: Bench) -> Figures:
    """The whole process of `blocksort grep -n` for a word in text, beside `lbzip2 -dc | rg -n`. Both must print the same."""
    output(["blocksort", "grep", "--device=gpu", WORD, bench.compressed("text")])  # so that the driver has cached the kernels
    figures: Figures = {}
    for size, peer_runs in {"500MB": RUNS, "8GB": 1}.items():
        path, _ = bench.grow("text", size)
        ours, our_lines = timed_output(["blocksort", "grep", "-n", WORD, path], RUNS)
        pipeline: Command = ["bash", "-o", "pipefail", "-c", 'lbzip2 -dc "$1" | rg -an "$2"', "bash", path, WORD]
        theirs, their_lines = timed_output(pipeline, peer_runs)
        if len(our_lines | their_lines) != 1:
            raise RuntimeError(f"blocksort grep and rg print different lines for {size}")
        figures[size] = {"blocksort": ours, "lbzip2_rg": theirs, "lines": our_lines.pop().count(b"\n")}
        path.unlink()
    return figures
