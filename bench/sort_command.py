"""The sections of the figures that run `blocksort sort`."""

import os
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import CORES, MB, RUNS, Bench, Command, Figures

SIZE = 1000 * MB
BUFFER_SIZE = SIZE // 10
POOL = 2**20


def write_lines(path: Path, lines: Callable[[int], Iterator[bytes]]) -> Path:
    """A file of whole lines, of at most SIZE bytes. `lines` makes so many more."""
    with path.open("wb") as file:
        while file.tell() < SIZE:
            some = b"".join(lines(POOL))[: SIZE - file.tell()]
            if file.write(some[: some.rfind(b"\n") + 1]) < len(some):
                break
    return path


def prose(bench: Bench) -> Path:
    """Lines of two phrases, each drawn from the corpus's dictionary. Few are equal, and many start alike."""
    draw, words = random.Random(1), (bench.corpus / "text").read_bytes().split()
    phrases = [b" ".join(words[at : at + draw.randint(1, 6)]) for at in draw.choices(range(len(words)), k=POOL)]
    return write_lines(bench.work / "prose", lambda n: map(b"%b %b\n".__mod__, zip(*(draw.choices(phrases, k=n) for _ in range(2)))))


def source(bench: Bench) -> Path:
    """The corpus's C source, repeated. Most lines have equals."""
    return bench.repeat("source", (bench.corpus / "linux").read_bytes(), SIZE)


def sales(bench: Bench) -> Path:
    """A CSV file of an order's number, a day, a shop and a price."""
    draw = random.Random(1)
    places = [b"2025-%02d-%02d,shop-%d" % (draw.randint(1, 12), draw.randint(1, 28), draw.randrange(5000)) for _ in range(POOL)]
    prices = [b"%.2f" % draw.lognormvariate(3, 1) for _ in range(POOL)]

    def lines(n: int) -> Iterator[bytes]:
        numbers = memoryview(draw.randbytes(4 * n)).cast("I")
        return map(b"%d,%b,%b\n".__mod__, zip(numbers, draw.choices(places, k=n), draw.choices(prices, k=n)))

    return write_lines(bench.work / "sales", lines)


def noise(bench: Bench) -> Path:
    draw = random.Random(1)
    return bench.write("noise", b"".join(draw.randbytes(MB) for _ in range(SIZE // MB)))


def compare(bench: Bench, commands: dict[str, Command], runs: int = RUNS) -> Figures:
    """Runs whole processes in turn, each writing a file, and returns their medians. All must write the same bytes."""
    out, first = bench.work / "sorted", bench.work / "first"
    usages: dict[str, list[list[float]]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            timed: Command = ["time", "-f", "%e %U %S %M", *command, "-T", bench.work, "-o", out]
            report = subprocess.run(timed, env=os.environ | {"LC_ALL": "C"}, stderr=subprocess.PIPE, check=True).stderr
            wall, user, system, peak_kib = map(float, report.split())
            usages[name].append([wall, round(user + system, 2), peak_kib / 1024])
            if first.exists():
                subprocess.run(["cmp", first, out], check=True)
            out.replace(first)
    first.unlink()
    return {name: dict(zip(["seconds", "cpu_seconds", "peak_mib"], map(statistics.median, zip(*usages[name])))) for name in commands}


def beside_gnu_sort(bench: Bench, device: str, inputs: dict[Callable[[Bench], Path], list[str]]) -> Figures:
    """`inputs` has the flags for each file."""
    cases = {}
    for make, flags in inputs.items():
        path = make(bench)
        ours: Command = ["blocksort", "sort", "--lines", f"--device={device}", *flags, path]
        gnu: Command = ["sort", f"--parallel={len(CORES)}", "-S", "20G", *flags, path]
        cases[path.name] = {"flags": flags} | compare(bench, {"blocksort": ours, "gnu": gnu})
        path.unlink()
    return {"cores": len(CORES), "cases": cases}


def sort_command(bench: Bench) -> Figures:
    """The whole command on 1 GB of lines beside GNU sort, wherever the library chooses to sort."""
    return beside_gnu_sort(bench, "auto", {prose: [], source: []})


def sort_command_host(bench: Bench) -> Figures:
    """The same with no GPU, and by a numeric key too."""
    return beside_gnu_sort(bench, "host", {prose: [], source: [], sales: ["-t,", "-k4,4n"]})


def sort_beyond_memory(bench: Bench) -> Figures:
    """The command on the host with a --buffer-size of a tenth of the file, beside the same sort in memory."""
    text, binary = prose(bench), noise(bench)
    inputs: dict[str, Command] = {
        "lines": ["--lines", text],
        "keys": ["--type=uint64", binary],
        "records": ["--record-size=32", "-k", "uint16:0", "-k", "float64:8:desc", binary],
    }
    cases = {}
    for name, flags in inputs.items():
        command: Command = ["blocksort", "sort", "--device=host", *flags]
        cases[name] = compare(bench, {"in_memory": command, "bounded": [*command, f"--buffer-size={BUFFER_SIZE}"]}, runs=5)
    return {"cores": len(CORES), "cases": cases}
