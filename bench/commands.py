"""The sections of the figures that time whole commands beside lbzip2, with no flag that chooses a device."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from measure import CORES, MB, RUNS, Bench, Command, Figures, output, seconds, usage

WORD = "elephant"
SIZES = {"100 MB": 100 * MB, "1 GB": 1000 * MB, "8 GB": 8000 * MB}


def cache_kernels(bench: Bench) -> None:
    """Has the driver compile the kernels, which it then keeps."""
    output(["clbzip2", "--device=gpu", "-c"], b"text")
    output(["blocksort", "grep", "--device=gpu", WORD, bench.compressed("text")])


def in_turn(ours: Command, peer: Command, peer_runs: int, before: Callable[[], None] = lambda: None) -> Figures:
    """The median seconds of two commands, which must print the same. `before` precedes each run, and ours runs last."""
    times: dict[str, list[float]] = {"ours": [], "peer": []}
    printed = set()
    for run in range(RUNS):
        for who, command in {"peer": peer, "ours": ours}.items():
            if who == "ours" or run < peer_runs:
                before()
                start = time.perf_counter()
                printed.add(output(command))
                times[who].append(time.perf_counter() - start)
    if len(printed) != 1:
        raise RuntimeError(f"{ours} and {peer} print different lines")
    return {who: statistics.median(each) for who, each in times.items()}


def four_jobs(bench: Bench, size: int, peer_runs: int) -> Figures:
    """Compresses text, and then tests, searches and decompresses what we made of it."""
    original = bench.repeat("original", bench.plain("text"), size)
    plain, compressed = bench.work / "text", bench.work / "text.bz2"

    def only_plain() -> None:
        """Compressing removes the input, so that is a link. -f allows one."""
        compressed.unlink(missing_ok=True)
        plain.hardlink_to(original)

    pipeline: Command = ["bash", "-o", "pipefail", "-c", 'lbzip2 -dc "$1" | rg -an "$2"', "bash", compressed, WORD]
    jobs = {
        "compress": in_turn(["clbzip2", "-f", plain], ["lbzip2", "-f", plain], peer_runs, only_plain),
        "test": in_turn(["clbunzip2", "-t", compressed], ["lbzip2", "-t", compressed], peer_runs),
        "grep": in_turn(["blocksort", "grep", "-n", WORD, compressed], pipeline, peer_runs),
        "decompress": in_turn(
            ["clbunzip2", "-k", compressed], ["lbzip2", "-dk", compressed], peer_runs, lambda: plain.unlink(missing_ok=True)
        ),
    }
    output(["cmp", original, plain])
    plain.unlink()
    return jobs


def commands(bench: Bench) -> Figures:
    """Four everyday jobs on text of three sizes. On the largest the peer takes minutes, and runs only once."""
    cache_kernels(bench)
    return {title: four_jobs(bench, size, RUNS if size < max(SIZES.values()) else 1) for title, size in SIZES.items()}


def small_commands(bench: Bench) -> Figures:
    """`clbunzip2 -t` on small files."""
    cache_kernels(bench)
    text = bench.plain("text")
    figures: Figures = {}
    for title, size, runs in [("1 kB", 1000, 21), ("10 MB", 10 * MB, RUNS)]:
        path = bench.write("small.bz2", output(["bzip2"], text[:size]))
        figures[title] = {"ours": seconds(["clbunzip2", "-t", path], runs), "peer": seconds(["lbzip2", "-t", path], runs)}

    with ThreadPoolExecutor() as pool:
        samples = list(pool.map(lambda at: output(["bzip2"], text[at : at + MB]), range(0, 32 * MB, MB)))
    files = [bench.write(f"{i}.bz2", samples[i % len(samples)]) for i in range(1000)]
    listing = bench.write("files", b"\0".join(map(bytes, files)))
    xargs: Command = ["xargs", "-0", "-a", listing, "-n20", f"-P{len(CORES)}", "lbzip2", "-n1", "-t"]
    figures["1,000 files of 1 MB, lbzip2 under `xargs -P`"] = in_turn(["clbunzip2", "-t", *files], xargs, RUNS)
    return figures


def startup(bench: Bench) -> Figures:
    """Seconds for a process that opens the GPU and decodes next to nothing."""
    tiny: Command = ["clbunzip2", "--device=gpu", "-t", bench.write("1kB.bz2", output(["bzip2"], bytes(1000)))]
    output(tiny)
    return {"cached": seconds(tiny), "compiling": seconds(["env", "CUDA_CACHE_DISABLE=1", *tiny])}


def memory(bench: Bench) -> Figures:
    """The host's peak MiB in one run of each command on a GPU, on 8 GB of the file that is largest when compressed."""
    cache_kernels(bench)
    decoding = usage(["clbunzip2", "--device=gpu", "-c", bench.grow("binary", "8GB")[0]])
    encoding = usage(["clbzip2", "--device=gpu", bench.repeat("binary", bench.plain("binary"), 8000 * MB)])
    return {"clbunzip2": decoding["peak_mib"], "clbzip2": encoding["peak_mib"]}
