"""The sections of the figures that are about the host's quicksort, top-k, strings and columns."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

from measure import CORES, Bench, Figures, go_benchmark, output
from sorts import SETS


def bench_calls(bench: Bench, name: str, power: int, *flags: str, cores: int | None = None) -> Figures:
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores]))]
    command = [*pinned, "blocksort", "bench", "sort", "calls", "--json", f"--corpus={bench.corpus}"]
    result: Figures = json.loads(output([*command, f"--inputs={name}", f"--lengths=2^{power}", *flags]))["results"][0]
    return result


def calls(bench: Bench) -> Figures:
    """Strings and keys of 16 bytes beside CUB's merge sort, and the first 100 keys beside one read of them all."""
    cases = []
    for name, power, peer in [
        ("words", 24, ["strings", f"{bench.work}/words-{2**24}"]),
        ("lines", 22, ["strings", f"{bench.work}/lines-{2**22}"]),
        ("uuids", 26, ["uuids", f"{bench.work}/uuids-{2**26}"]),
        ("top-uint32", 28, ["read", str(4 * 2**28)]),
        ("top-uint64", 28, ["read", str(8 * 2**28)]),
    ]:
        case = bench_calls(bench, name, power, "--device=gpu", f"--save={bench.work}")
        cases.append(case | {"cub_seconds": json.loads(output(["cub_calls", *peer]))})
    return {"ours": cases}


def host_calls(bench: Bench) -> Figures:
    """Strings on one core of the host and on two, beside Go's standard library."""
    names = ["words", "lines"]
    return {
        "one_core": [bench_calls(bench, name, 22, "--device=host", cores=1) for name in names],
        "ours": [bench_calls(bench, name, 22, "--device=host", "--peer", cores=2) for name in names],
    }


def host_sets(bench: Bench) -> Figures:
    """The host's quicksort on one thread beside VQSort, by set, type and instruction set."""
    os.environ["BLOCKSORT_CORPUS"] = str(bench.corpus)
    cases = [f"^{name}$/^{key_type}$" for key_type, names in SETS.items() for name in names.split(",")]
    with ThreadPoolExecutor(len(CORES) // 2) as pool:  # a set at a time on half of the cores
        times = pool.map(lambda case: go_benchmark("host", "Sets", unit="ns/key", only=case), cases)
    return {"ns_per_key": {case: ns for each in times for case, ns in each.items()}}
