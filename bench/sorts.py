"""The sections of the figures that are about sorting."""

import json

from measure import Bench, Figures, go_benchmark, output

# What to sort: types, powers of two, distributions, and perhaps "pairs".
RADIX_CASES: list[tuple[str, str, str, list[str]]] = [
    ("uint32,uint64", "20,24,28", "uniform", []),
    ("uint32", "20,24,28", "uniform", ["pairs"]),
]
ALONE_AND_PAIRS: list[list[str]] = [[], ["pairs"]]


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


def slices(_: Bench) -> Figures:
    """The default sort of keys in the host's memory, with the transfers. CUB's keys are in ordinary memory, or pinned."""
    case = ("uint32,uint64", "28", "uniform")
    return {"ours": ours("auto", *case, ["slices"]), "cub": cub(*case, ["slices"]), "pinned": cub(*case, ["slices", "pinned"])}


def distributions(_: Bench) -> Figures:
    """Each algorithm on each distribution."""
    return {"ours": ours("radix,bitonic,quick,bucket", "uint32", "26", "all", []), "cub": cub("uint32", "26", "all", [])}


# The realistic sets, by the type of key that they are sorted as.
SETS = {
    "uint64": "kmers,text,source,times,morton,edges,ids",
    "float64": "prices,normal",
    "uint32": "morton,edges,ids",
    "float32": "prices,normal",
}


def real_keys(bench: Bench) -> Figures:
    """The default sort of the realistic sets, alone and as pairs. CUB sorts the files that ours saves."""
    figures: Figures = {"ours": [], "cub": []}
    for key_type, sets in SETS.items():
        flags = ["--device=gpu", "--algorithms=auto", "--lengths=2^28", f"--types={key_type}", f"--sets={sets}"]
        flags.append(f"--corpus={bench.corpus}")
        figures["ours"] += bench_sort(*flags, f"--save={bench.work}") + bench_sort(*flags, "--pairs")
        files = [bench.work / f"{name}.{key_type}" for name in sets.split(",")]
        for extras in ALONE_AND_PAIRS:
            figures["cub"] += cub(key_type, "28", ",".join(map(str, files)), extras)
        for file in files:
            file.unlink()
    return figures


def long_uniform(_: Bench) -> Figures:
    """The default sort of uniform keys, on both sides of the MSD radix sort's limit."""
    case = ("uint32,uint64", "28,29,30", "uniform")
    return {"ours": ours("auto", *case, []), "cub": cub(*case, [])}


def segments(_: Bench) -> Figures:
    """Segments whose offsets are on the device, beside CUB's segmented sort."""
    cases = [("uint32", "26", "uniform", ["segments=16,1000,100000,power-law", *extras]) for extras in ALONE_AND_PAIRS]
    return {
        "ours": [result for case in cases for result in ours("auto", *case)],
        "cub": [result for case in cases for result in cub(*case)],
    }


def argsort(_: Bench) -> Figures:
    """Argsort of a Go slice."""
    return {"ours": bench_sort("--device=gpu", "--algorithms=auto", "--types=uint64", "--lengths=2^26", "--sets=normal", "--argsort")}


def large_sorts(_: Bench) -> Figures:
    """Slices that do not fit the device."""
    limited = bench_sort("--types=uint64", "--lengths=2^30", "--memory=1GiB", "--strategy=auto,host")
    return {"ours": limited + bench_sort("--device=gpu", "--strategy=auto", "--runs=1", f"--lengths={2**32 + 2**20 + 1}")}


def host_merge(_: Bench) -> Figures:
    """Nanoseconds per key on one thread, by type and number of runs to merge. The case of 1 run is the host's sort."""
    return go_benchmark("host", "Merge", unit="ns/key")
