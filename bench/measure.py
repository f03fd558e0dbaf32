"""What every section of the figures needs: running programs, timing them, and growing inputs."""

import json
import os
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORPUS = ["text", "tables", "dna", "source", "binary"]
RUNS = 3
MB = 10**6
CORES = sorted(os.sched_getaffinity(0))

Command = Sequence[str | Path]
Figures = dict[str, Any]


def output(command: Command, data: bytes | None = None) -> bytes:
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def seconds(command: Command, runs: int = RUNS) -> float:
    """The median wall time of a whole process. The inputs were just written to memory, so there is no cache to warm. Every
    decoder checks its CRCs, so a status of 0 means that the output was right."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def usage(command: Command) -> Figures:
    """The CPU seconds and the peak memory of one run. It uses GNU time, because the peak that Python reports for a
    child includes Python's own memory."""
    timed = subprocess.run(["time", "-f", "%U %S %M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if timed.returncode:
        raise RuntimeError(f"{command}: status {timed.returncode}: {timed.stderr.decode(errors='replace')}")
    user, system, peak_kib = timed.stderr.splitlines()[-1].split()
    return {"cpu_seconds": round(float(user) + float(system), 2), "peak_mib": int(peak_kib) / 1024}


def go_benchmark(package: str, name: str, runs: int = RUNS, unit: str = "ns/op", only: str = "") -> Figures:
    """The median of each case of a benchmark, from a package's test binary. Each run goes through all cases,
    or with `only` those that match it."""
    command = [f"{package}.test", "-test.run=^$", f"-test.bench=^Benchmark{name}$/{only}", "-test.benchtime=0.3s"]
    line, values = re.compile(rf"(?m)^Benchmark{name}/(\S+?)(?:-\d+)?\s.*?([\d.]+) {unit}"), defaultdict(list)
    for _ in range(runs):
        for case, value in line.findall(output(command).decode()):
            values[case].append(float(value))
    return {case: statistics.median(values[case]) for case in sorted(values)}


@dataclass
class Bench:
    """The directory of the corpus, a temporary one for a section's files, and what that section measured last time."""

    corpus: Path
    work: Path
    earlier: Figures

    def compressed(self, name: str) -> Path:
        return self.corpus / f"{name}.bz2"

    def plain(self, name: str) -> bytes:
        return output(["lbzip2", "-dc", self.compressed(name)])

    def write(self, name: str, data: bytes) -> Path:
        path = self.work / name
        path.write_bytes(data)
        return path

    def repeat(self, name: str, data: bytes, size: int) -> Path:
        """A file of exactly `size` bytes, which are the data over and over."""
        path, data = self.work / name, data * (MB // len(data) + 1)
        with path.open("wb") as file:
            for at in range(0, size, len(data)):
                file.write(memoryview(data)[: size - at])
        return path

    def decode(self, *args: str | Path) -> Figures:
        return self.files_report("decode", *args)

    def encode(self, *args: str | Path) -> Figures:
        return self.files_report("encode", *args)

    def files_report(self, *args: str | Path) -> Figures:
        report: Figures = json.loads(output(["blocksort", "bench", *args, "--json"]))
        for file in report["files"]:
            file["name"] = Path(file["name"]).name
        return report

    def grow(self, name: str, size: str) -> tuple[Path, int]:
        """One stream of a corpus file's blocks, repeated to about `size` of output, and that output's exact size."""
        folder = self.work / size
        (folder / f"{name}.bz2").unlink(missing_ok=True)
        report = self.decode("--device=host", "--runs=0", "--size", size, "--save", folder, self.compressed(name))
        return folder / f"{name}.bz2", report["files"][0]["decoded_bytes"]
