"""The sections of the figures that decode without a GPU."""

import filecmp
import statistics

from measure import CORES, CORPUS, Bench, Command, Figures, go_benchmark, seconds, usage


def on_cores(bench: Bench, cores: int, size: str) -> Figures:
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores]))]
    rates: Figures = {"cores": cores, "clbunzip2": {}, "lbzip2": {}, "peak_mib": {}}
    for name in CORPUS:
        path, decoded = bench.grow(name, size)
        ours: Command = [*pinned, "clbunzip2", "--device=host", "-c", path]
        rates["clbunzip2"][name] = decoded / 1e9 / seconds(ours)
        rates["peak_mib"][name] = usage(ours)["peak_mib"]
        rates["lbzip2"][name] = decoded / 1e9 / seconds([*pinned, "lbzip2", f"-n{cores}", "-dc", path])
    return rates


def all_cores(bench: Bench) -> Figures:
    """The command on the host beside lbzip2, in GB/s."""
    return on_cores(bench, len(CORES), "500MB")


def few_cores(bench: Bench) -> Figures:
    """The command beside lbzip2 on one core and on two, and beside Go's other decoders, which use one."""
    figures = {"one": on_cores(bench, 1, "20MB"), "two": on_cores(bench, 2, "100MB")}
    for peer in ["std", "dsnet"]:
        grown = {name: bench.grow(name, "20MB") for name in CORPUS}
        figures[peer] = {name: size / 1e9 / seconds(["gopeer", peer, path]) for name, (path, size) in grown.items()}
    return figures


def small_streams(_: Bench) -> Figures:
    """Nanoseconds for 10,000 streams, beside compress/bzip2."""
    return go_benchmark("bzip2", "TenThousandStreams", runs=7)


def false_magics(_: Bench) -> Figures:
    """Nanoseconds for files full of false magic numbers, on the host and on PoCL."""
    return go_benchmark("bzip2", "FalseMagics")


def alternately(commands: dict[str, Command], runs: int) -> Figures:
    """Runs the commands alternately, and returns their CPU seconds, which a busy machine disturbs less than the wall clock."""
    rounds = [{name: usage(command)["cpu_seconds"] for name, command in commands.items()} for _ in range(runs)]
    times = {name: [each[name] for each in rounds] for name in commands}
    return {name: {"median": statistics.median(times[name]), "cpu_seconds": times[name]} for name in commands}


# Both scripts write what they can recover of damaged.bz2, in the directory $0. The status 2 says that something was lost.
RECOVER = 'cd "$0" && { blocksort recover --device=host damaged.bz2 >ours; [ $? = 2 ]; }'
BZIP2RECOVER = """cd "$0" && bzip2recover damaged.bz2 &&
    for piece in rec*.bz2; do bzip2 -d "$piece"; rm -f "$piece"; done && cat rec* >theirs && rm rec*"""


def archives(bench: Bench) -> Figures:
    """Indexing beside a plain check, and recovery from one zeroed sector beside bzip2recover."""
    whole = bench.write("whole.bz2", b"".join(bench.compressed(name).read_bytes() for name in CORPUS))
    index: Command = ["blocksort", "index", "--device=host", whole]
    figures = alternately({"index": index, "check": ["clbunzip2", "--device=host", "-t", whole]}, runs=11)

    text = bench.compressed("text").read_bytes()
    sector = 4096
    at = len(text) // 2 // sector * sector
    bench.write("damaged.bz2", text[:at] + bytes(sector) + text[at + sector :])
    scripts = {"recover": RECOVER, "bzip2recover": BZIP2RECOVER}
    figures |= alternately({name: ["sh", "-c", script, bench.work] for name, script in scripts.items()}, runs=5)
    if not filecmp.cmp(bench.work / "ours", bench.work / "theirs", shallow=False):
        raise RuntimeError("blocksort recover and bzip2recover saved different bytes")
    return figures
