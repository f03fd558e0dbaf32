"""The sections of the figures that are about sorting."""

import json

from measure import Bench, Figures, go_benchmark, output

# What to sort: types, powers of two, distributions, and any of "pairs" and "slices".
RADIX_CASES: list[tuple[str, str, str, list[str]]] = [
    ("uint32,uint64", "20,24,28", "uniform", []),
    ("uint32", "20,24,28", "uniform", ["pairs"]),
    ("uint32", "28", "uniform", ["slices"]),
]


def bench_sort(*flags: str) -> list[Figures]:
    return list(json.loads(output(["blocksort", "bench", "sort", "--json", *flags]))["results"])


def ours(algorithms: str, types: str, powers: str, distributions: str, extras: list[str]) -> list[Figures]:
    lengths = ",".join(f"2^{power}" for power in powers.split(","))
    flags = [f"--algorithms={algorithms}", f"--types={types}", f"--lengths={lengths}", f"--distributions={distributions}"]
    return bench_sort("--device=gpu", *flags, *(f"--{extra}" for extra in extras))


def cub(types: str, powers: str, distributions: str, extras: list[str]) -> list[Figures]:
    return [json.loads(line) for line in output(["cub", types, powers, distributions, *extras]).splitlines()]


def radix(_: Bench) -> Figures:
    """The radix sort on uniform keys, beside CUB's."""
    return {
        "ours": [result for case in RADIX_CASES for result in ours("radix", *case)],
        "cub": [result for case in RADIX_CASES for result in cub(*case)],
    }


def distributions(_: Bench) -> Figures:
    """Each algorithm on each distribution."""
    return {"ours": ours("all", "uint32", "28", "all", []), "cub": cub("uint32", "28", "all", [])}


def key_types(_: Bench) -> Figures:
    """The radix sort of other keys on each distribution."""
    case = ("uint64,float32,float64", "28", "all")
    return {"ours": ours("radix", *case, []), "cub": cub(*case, [])}


def once(length: int, *flags: str) -> list[Figures]:
    return bench_sort("--device=gpu", "--strategy=auto", "--runs=1", f"--lengths={length}", *flags)


def large_sorts(_: Bench) -> Figures:
    """Slices that do not fit the device."""
    limited = bench_sort("--types=uint64", "--lengths=2^30", "--memory=1GiB", "--strategy=auto,host")
    return {"ours": limited + once(2**32 + 2**20 + 1)}


def large_pairs(_: Bench) -> Figures:
    """More than 2^31 pairs. The benchmark asks for 78 GB of host memory."""
    return {"ours": once(2**31 + 2**20 + 1, "--types=uint64", "--pairs")}


def host_sort(_: Bench) -> Figures:
    """The host's sort beside slices.Sort."""
    return {"ours": bench_sort("--device=host", "--algorithms=radix,std", "--lengths=2^24")}


def host_merge(_: Bench) -> Figures:
    """Nanoseconds per key on one thread, by type and number of runs to merge. The case of 1 run is the host's sort."""
    return go_benchmark("host", "Merge", unit="ns/key")
