#!/usr/bin/env python3
"""tables.py FIGURES.json FOLDER: writes the table that follows each line <!-- table: NAME --> of a folder's pages.

A table stays as it is if the JSON lacks its section.
"""

import json
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import slow_inputs
from measure import CORPUS, Figures

Rows = Iterator[list[str]]  # the first is the header


def digits(value: float) -> str:
    """Three significant digits, or a whole number if it has more digits than that."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def over_corpus(title: str, values: Figures, scale: float = 1) -> list[str]:
    row = [scale * values[name] for name in CORPUS]
    return [title, *map(digits, row), f"**{digits(statistics.geometric_mean(row))}**"]


def decode_rates(report: Figures, mode: str = "writeto") -> Figures:
    return {Path(file["name"]).stem: file["modes"][mode]["gb_per_s"] for file in report["files"]}


def corpus(figures: Figures) -> Rows:
    yield ["GB/s", *CORPUS, "geometric mean"]
    modes = {"writeto": "to the host, `WriteTo`", "batches": "left on the device, `Batches`", "read": "to the host, `Read`"}
    for mode, title in modes.items():
        yield over_corpus(title, decode_rates(figures["corpus"], mode))
    yield over_corpus("`WriteTo`, within 512 MiB of the GPU's memory", decode_rates(figures["little_memory"]))
    host = figures["all_cores"]
    yield over_corpus(f"`clbunzip2 --device host -c`, {host['cores']} cores", host["clbunzip2"])
    yield over_corpus(f"`lbzip2 -dc`, {host['cores']} cores", host["lbzip2"])


def by_stage(report: Figures) -> Rows:
    costs = [{stage["name"]: stage["ms_per_gb"] for stage in file["stages"]} for file in report["files"]]
    names = dict.fromkeys(name for cost in costs for name in cost)
    yield ["ms a GB", *CORPUS]
    for stage in sorted(names, key=lambda name: bool(name == "download")):  # last, wherever the profile first saw it
        yield [stage, *(f"{cost.get(stage, 0):.1f}" for cost in costs)]


def stages(figures: Figures) -> Rows:
    return by_stage(figures["corpus"])


def cliffs(figures: Figures) -> Rows:
    titles = {
        "level-1": "text at level 1",
        "lbzip2": "text by lbzip2",
        "pbzip2": "text by pbzip2, a stream for each block",
        "short-streams": "text in streams of 2 MB, as in Wikipedia's dumps",
        "periodic": "1,000 bytes repeated",
        "long-runs": "runs of up to 4,000 equal bytes",
        "incompressible": "random bytes",
    }
    yield ["input", "GB/s"]
    for file in figures["cliffs"]["files"]:
        yield [titles[file["name"]], digits(file["modes"]["writeto"]["gb_per_s"])]


def beside_peer(times: Figures) -> str:
    return f"{digits(times['ours'])} ({digits(times['peer'])}), {times['peer'] / times['ours']:.1f}×"


def commands(figures: Figures) -> Rows:
    titles = {
        "decompress": "`clbunzip2 -k` (`lbzip2 -dk`)",
        "test": "`clbunzip2 -t` (`lbzip2 -t`)",
        "compress": "`clbzip2` (`lbzip2`)",
        "grep": "`blocksort grep -n` (`lbzip2 -dc \\| rg -n`)",
    }
    yield ["seconds (the peer's)", *figures["commands"]]
    for job, title in titles.items():
        yield [title, *(beside_peer(jobs[job]) for jobs in figures["commands"].values())]


def small_commands(figures: Figures) -> Rows:
    yield ["seconds", "`clbunzip2 -t` (`lbzip2 -t`)"]
    for title, times in figures["small_commands"].items():
        yield [title, beside_peer(times)]


def machines(figures: Figures) -> Rows:
    yield ["GPU", "decoding, GB/s", "uniform `uint32`, Gkeys/s (CUB's)"]
    for machine in figures["machines"]["all"]:
        ours, cub = machine["sorting"], machine["cub"]
        yield [machine["device"], digits(machine["decoding"]), f"{digits(ours)} ({digits(cub)}), {ours / cub:.2f}×"]


def records(figures: Figures) -> Rows:
    section = figures["records"]
    modes = section["files"][0]["modes"]
    yield ["consumer", "GB/s"]
    yield [f"`MapRecords`, with {section['threads']} workers that count lines", digits(modes["records"]["gb_per_s"])]
    yield ["`WriteTo`, with the bytes discarded", digits(modes["writeto"]["gb_per_s"])]


QUERIES = {"word": "a word", "anycase": "a word in any case", "pattern": "`[A-Z][a-z]+ing [0-9]+`", "words": "1,000 words"}


def search(figures: Figures) -> Rows:
    yield ["GB/s", "lines selected", "`Search`", "`Count`", "`Batches`"]
    for name, suffix in {"text": "", "long_lines": ", in lines of 1 MB"}.items():
        modes = figures["search"][name]["files"][0]["modes"]
        for query, title in QUERIES.items():
            rates = [modes[mode]["gb_per_s"] for mode in [query, f"{query}-count", "batches"]]
            yield [title + suffix, f"{modes[query]['lines']:,}", *map(digits, rates)]


def search_host(figures: Figures) -> Rows:
    medians = {name: times["median"] for name, times in figures["search_host"].items()}
    yield ["`blocksort grep --device host`", "CPU seconds", "times `clbunzip2 -t`"]
    for query, title in QUERIES.items():
        yield [title, digits(medians[query]), f"{medians[query] / medians['check']:.2f}"]


def search_growth(figures: Figures) -> Rows:
    titles = {
        "states": "`[ab]*a[ab]{25}c` in lines of random a and b",
        "states_one_line": "the same in one line",
        "one_line": "a pattern with `.*`, in text that is one line",
    }
    yield ["`blocksort grep -c --device host`", "MB", "CPU seconds", "peak MiB"]
    for name, title in titles.items():
        for size, used in figures["search_growth"][name].items():
            yield [title, f"{int(size):,}", digits(used["cpu_seconds"]), f"{used['peak_mib']:.0f}"]


def portable(figures: Figures) -> Rows:
    section = figures["portable"]
    yield ["GB/s", *CORPUS, "geometric mean"]
    yield over_corpus("decoding, `WriteTo`", decode_rates(section["decode"]))
    yield over_corpus("compressing, one `Write`", write_rates(section["encode"]))


def portable_sorts(figures: Figures) -> Rows:
    yield ["Gkeys/s", "the portable kernels", "with the checks", "CUB"]
    for key in ["uint32", "uint64"]:
        yield [f"`{key}`", *(digits(rate(figures["portable"][way], type=key)) for way in ["ours", "checked", "cub"])]


def startup(figures: Figures) -> Rows:
    yield ["`clbunzip2 --device gpu -t` on 1 kB", "seconds"]
    yield ["with the kernels cached", digits(figures["startup"]["cached"])]
    yield ["compiling them", digits(figures["startup"]["compiling"])]


def memory(figures: Figures) -> Rows:
    yield ["the host's peak MiB", "with the GPU", "with `--device host`"]
    for program, on_host in {"clbunzip2": "all_cores", "clbzip2": "encode_all_cores"}.items():
        yield [f"`{program}`", digits(figures["memory"][program]), digits(max(figures[on_host]["peak_mib"].values()))]


def beside_lbzip2(program: str, title: str, rates: Figures) -> Rows:
    """Two rows of MB/s, of which ours ends with its peak memory."""
    yield [*over_corpus(f"{program}, {title}", rates[program], 1000), f"{max(rates['peak_mib'].values()):.0f}"]
    yield [*over_corpus(f"lbzip2, {title}", rates["lbzip2"], 1000), ""]


def few_cores(figures: Figures) -> Rows:
    section = figures["few_cores"]
    yield ["MB/s", *CORPUS, "geometric mean", "peak MiB"]
    for cores, title in {"two": "two cores", "one": "one core"}.items():
        yield from beside_lbzip2("clbunzip2", title, section[cores])
    yield [*over_corpus("dsnet", section["dsnet"], 1000), ""]
    yield [*over_corpus("`compress/bzip2`", section["std"], 1000), ""]


def small_streams(figures: Figures) -> Rows:
    yield ["ms", "ours", "`compress/bzip2`"]
    for way, title in {"one_file": "in one file", "a_reader_each": "a Reader each"}.items():
        for size in [10, 1000]:
            times = [figures["small_streams"][f"{size}B/{way}/{who}"] for who in ["ours", "std"]]
            yield [f"streams of {size:,} bytes, {title}", *(digits(ns / 1e6) for ns in times)]


def false_magics(figures: Figures) -> Rows:
    yield ["seconds", "on the host", "on PoCL"]
    for count, title in {"1M": "a million, in 6 MB", "10M": "ten million, in 62 MB"}.items():
        yield [title, *(digits(figures["false_magics"][f"{where}/{count}"] / 1e9) for where in ["host", "device"])]


def archives(figures: Figures) -> Rows:
    titles = {
        "index": ["all five files end to end", "`blocksort index`"],
        "check": ["", "`clbunzip2 -t`"],
        "recover": ["`text.bz2` with 4,096 bytes zeroed", "`blocksort recover`"],
        "bzip2recover": ["", "`bzip2recover`, then `bzip2 -d` on each piece"],
    }
    yield ["input", "command", "median", "range", "runs"]
    for name, job in figures["archives"].items():
        times = job["cpu_seconds"]
        yield [*titles[name], f"{job['median']:.2f}", f"{min(times):.2f} to {max(times):.2f}", str(len(times))]


def write_rates(report: Figures) -> Figures:
    return {file["name"]: file["modes"]["write"]["gb_per_s"] for file in report["files"]}


def encode_corpus(figures: Figures) -> Rows:
    yield ["GB/s", *CORPUS, "geometric mean"]
    yield over_corpus("one `Write`, host to host", write_rates(figures["encode_corpus"]))
    if host := figures.get("encode_all_cores"):
        yield over_corpus(f"`clbzip2 --device host -c`, {host['cores']} cores", host["clbzip2"])
        yield over_corpus(f"`lbzip2 -c`, {host['cores']} cores", host["lbzip2"])


def encode_stages(figures: Figures) -> Rows:
    return by_stage(figures["encode_corpus"])


def encode_modes(figures: Figures) -> Rows:
    titles = {
        ("all", "write"): "one `Write`",
        ("all", "readfrom"): "`ReadFrom`",
        ("all", "check"): "with `CheckBlocks`",
        ("level-1", "write"): "at level 1",
        ("128MiB", "write"): "with 128 MiB of the device's memory",
    }
    yield ["text", "GB of input", "GB/s"]
    for (case, mode), title in titles.items():
        (file,) = figures["encode_modes"][case]["files"]
        yield [title, f"{file['decoded_bytes'] / 1e9:g}", digits(file["modes"][mode]["gb_per_s"])]


def encode_cliffs(figures: Figures) -> Rows:
    yield ["input", "GB/s"]
    for name, value in write_rates(figures["encode_cliffs"]).items():
        yield [slow_inputs.TITLES[name], digits(value)]


def encode_few_cores(figures: Figures) -> Rows:
    yield ["MB/s", *CORPUS, "geometric mean", "peak MiB"]
    for cores, title in {"two": "two cores", "one": "one core"}.items():
        yield from beside_lbzip2("clbzip2", title, figures["encode_few_cores"][cores])


def encode_host_cliffs(figures: Figures) -> Rows:
    ours, peer = (figures["encode_host_cliffs"][who] for who in ["clbzip2", "lbzip2"])
    yield ["MB/s on one core", "clbzip2", "its time over that for text", "lbzip2"]
    for name, value in ours.items():
        yield [slow_inputs.TITLES.get(name, name), digits(1000 * value), f"{ours['text'] / value:.2f}", digits(1000 * peer[name])]


def encode_sizes(figures: Figures) -> Rows:
    sizes = figures["encode_sizes"]
    yield ["", *CORPUS]
    yield ["`bzip2 -9`, bytes", *(f"{sizes['bzip2'][name]:,}" for name in CORPUS)]
    for who in ["clbzip2", "lbzip2"]:
        yield [who, *(f"{sizes[who][name] / sizes['bzip2'][name] - 1:+.2%}" for name in CORPUS)]


def small_writers(figures: Figures) -> Rows:
    yield ["ms", "ours", "dsnet"]
    for size in [10, 1000, 10_000]:
        yield [f"inputs of {size:,} bytes", *(digits(figures["small_writers"][f"{size}B/{who}"] / 1e6) for who in ["ours", "dsnet"])]


def rate(cases: list[Figures], **wanted: object) -> float:
    """The Gkeys/s of the case that has these fields, or 0."""
    return next((float(case["gkeys_per_s"]) for case in cases if wanted.items() <= case.items()), 0)


def beside_cub(section: Figures, **wanted: object) -> str:
    ours, cub = rate(section["ours"], **wanted), rate(section["cub"], **wanted)
    return f"{digits(ours)} ({digits(cub)})" if ours else ""


def radix(figures: Figures) -> Rows:
    section, powers = figures["radix"], [20, 24, 28]
    kinds: dict[str, Figures] = {
        "`uint32`, on the device": {"type": "uint32", "pairs": False, "slices": False},
        "`uint64`, on the device": {"type": "uint64"},
        "`uint32` pairs, on the device": {"pairs": True},
    }
    yield ["Gkeys/s (CUB's)", *(f"2^{power}" for power in powers), "at 2^28"]
    for title, kind in kinds.items():
        lead = rate(section["ours"], length=2**28, **kind) / rate(section["cub"], length=2**28, **kind)
        yield [title, *(beside_cub(section, length=2**power, **kind) for power in powers), f"**{lead:.2f}×**"]


def slices(figures: Figures) -> Rows:
    yield ["Gkeys/s", "ours, from a Go slice", "CUB, from ordinary memory", "CUB, from pinned memory"]
    for key in ["uint32", "uint64"]:
        yield [f"`{key}`", *(digits(rate(figures["slices"][who], type=key)) for who in ["ours", "cub", "pinned"])]


def each(field: str, cases: list[Figures]) -> list[str]:
    return list(dict.fromkeys(case[field] for case in cases))


def distributions(figures: Figures) -> Rows:
    ours, cub = figures["distributions"]["ours"], figures["distributions"]["cub"]
    yield ["Gkeys/s", "CUB", "radix", "bitonic", "quicksort", "bucket"]
    for name in each("distribution", ours):
        rates = [rate(ours, distribution=name, algorithm=way) for way in ["radix", "bitonic", "quick", "bucket"]]
        yield [name, digits(rate(cub, distribution=name)), *map(digits, rates)]


def milliseconds(cases: list[Figures], **wanted: object) -> float:
    """The time of the case that has these fields, or 0."""
    return next((case["length"] / case["gkeys_per_s"] / 1e6 for case in cases if wanted.items() <= case.items()), 0)


def lead_over_cub(section: Figures, **wanted: object) -> float:
    return milliseconds(section["cub"], **wanted) / milliseconds(section["ours"], **wanted)


def times_beside_cub(section: Figures, **wanted: object) -> str:
    ours, cub = milliseconds(section["ours"], **wanted), milliseconds(section["cub"], **wanted)
    return f"{digits(ours)} ({digits(cub)}), {cub / ours:.2f}×"


def real_keys(figures: Figures) -> Rows:
    section = figures["real_keys"]
    yield ["ms (CUB's)", "distinct", "keys alone", "pairs"]
    for bits in ["64", "32"]:
        cases = [case for case in section["ours"] if case["type"].endswith(bits) and not case["pairs"]]
        sets = [{"distribution": case["distribution"], "type": case["type"]} for case in cases]
        for case, wanted in zip(cases, sets):
            cells = [times_beside_cub(section, pairs=pairs, **wanted) for pairs in [False, True]]
            yield [f"{case['distribution']}, `{case['type']}`", f"{100 * case['distinct']:.3g}%", *cells]
        leads = [[lead_over_cub(section, pairs=pairs, **wanted) for wanted in sets] for pairs in [False, True]]
        means = [statistics.geometric_mean(column) for column in leads]
        yield [f"geometric mean, {bits} bits", "", *(f"**{mean:.2f}×**" for mean in means)]


def long_uniform(figures: Figures) -> Rows:
    section, powers = figures["long_uniform"], [28, 29, 30]
    yield ["ms (CUB's)", *(f"2^{power}" for power in powers)]
    for name in each("type", section["ours"]):
        yield [f"`{name}`", *(times_beside_cub(section, type=name, length=2**power) for power in powers)]


def segments(figures: Figures) -> Rows:
    section = figures["segments"]
    yield ["ms (CUB's)", "keys alone", "pairs"]
    for width in each("segments", section["ours"]):
        title = f"segments of {int(width):,}" if width.isdigit() else f"{width} lengths"
        yield [title, *(times_beside_cub(section, segments=width, pairs=pairs) for pairs in [False, True])]


def argsort(figures: Figures) -> Rows:
    (case,) = figures["argsort"]["ours"]
    phases = ["upload", "sort", "download"]
    yield ["ms", "in all", *phases]
    yield ["`Argsort`", digits(milliseconds([case])), *(digits(1000 * case["phase_seconds"][phase]) for phase in phases)]


def large_sorts(figures: Figures) -> Rows:
    yield ["input", "strategy", "taken by", "seconds", "of which the merge", "Gkeys/s"]
    for case in figures["large_sorts"]["ours"]:
        keys = f"{case['length']:,} `{case['type']}`"
        chunks = case.get("chunks", 0)
        where = {0: "the host", 1: "the GPU, whole"}.get(chunks, f"the GPU, in {chunks} chunks")
        times = [statistics.median(case["seconds"]), case.get("phase_seconds", {}).get("merge", 0)]
        yield [keys, case["strategy"], where, *(digits(t) if t else "" for t in times), f"{case['gkeys_per_s']:.2f}"]


def host_merge(figures: Figures) -> Rows:
    yield ["ns a key", "`uint32`", "`uint64`", "`uint64` with `uint32` values"]
    for runs, title in {1: "the host's radix sort", 32: "a merge of 32 runs"}.items():
        yield [title, *(digits(figures["host_merge"][f"{keys}/{runs}"]) for keys in ["uint32", "uint64", "uint64-pairs"])]


def host_sets(figures: Figures) -> Rows:
    times: dict[str, float] = figures["host_sets"]["ns_per_key"]
    forms = sorted({case.split("/")[2] for case in times})
    inputs = [case.rsplit("/", 2)[0] for case in times if case.endswith("/AVX2/ours")]
    yield ["ns a key", *(f"{who}, {form}" for form in forms for who in ["ours", "VQSort"])]
    columns = [f"{form}/{who}" for form in forms for who in ["ours", "vqsort"]]
    for bits in ["64", "32"]:
        rows = {name: [times[f"{name}/{column}"] for column in columns] for name in inputs if name.endswith(bits)}
        means = (statistics.geometric_mean(column) for column in zip(*rows.values()))
        yield [f"geometric mean, {int(bits) // 8} bytes", *(f"**{digits(mean)}**" for mean in means)]
        worst, row = max(rows.items(), key=lambda item: sum(item[1][::2]) / sum(item[1][1::2]))
        yield ["our worst: {}, `{}`".format(*worst.split("/")), *map(digits, row)]


def median_ms(seconds: list[float]) -> str:
    return digits(1000 * statistics.median(seconds))


def call_title(case: Figures) -> str:
    return f"`{case['call']}`, 2^{case['length'].bit_length() - 1} {case['input'].removeprefix('top-')}"


def host_calls(figures: Figures) -> Rows:
    section = figures["host_calls"]
    yield ["ms", "ours, one core", "ours, two cores", "`slices.Sort`"]
    for one, two in zip(section["one_core"], section["ours"], strict=True):
        yield [call_title(two), *map(median_ms, [one["seconds"], two["seconds"], two["peer_seconds"]])]


def calls(figures: Figures) -> Rows:
    yield ["ms", "the whole call", "on the device", "CUB, on the device"]
    for case in figures["calls"]["ours"]:
        on_device = case.get("device_seconds", case["seconds"])
        yield [call_title(case), median_ms(case["seconds"]), median_ms(on_device), median_ms(case["cub_seconds"])]


def sort_usage(usage: Figures) -> list[str]:
    return [digits(usage["seconds"]), digits(usage["cpu_seconds"]), f"{usage['peak_mib']:,.0f}"]


def beside_gnu_sort(section: Figures) -> Rows:
    yield [f"{section['cores']} cores", "our seconds", "CPU seconds", "MiB", "GNU's seconds", "CPU seconds", "MiB", "speedup"]
    for name, case in section["cases"].items():
        title = f"{name}, `{' '.join(case['flags'])}`" if case["flags"] else name
        ours, gnu = case["blocksort"], case["gnu"]
        yield [title, *sort_usage(ours), *sort_usage(gnu), f"**{gnu['seconds'] / ours['seconds']:.1f}×**"]


def sort_command(figures: Figures) -> Rows:
    return beside_gnu_sort(figures["sort_command"])


def sort_command_host(figures: Figures) -> Rows:
    return beside_gnu_sort(figures["sort_command_host"])


def sort_beyond_memory(figures: Figures) -> Rows:
    yield ["", "seconds in memory", "CPU seconds", "MiB", "seconds with the bound", "CPU seconds", "MiB", "times as long"]
    for name, case in figures["sort_beyond_memory"]["cases"].items():
        whole, bounded = case["in_memory"], case["bounded"]
        yield [name, *sort_usage(whole), *sort_usage(bounded), f"**{bounded['seconds'] / whole['seconds']:.2f}**"]


# From each table's name to the function that makes it and the section that it needs.
TABLES: dict[str, tuple[Callable[[Figures], Rows], str]] = {
    table.__name__: (table, table.__name__)
    for table in [
        *[commands, small_commands, startup, memory, machines],
        *[corpus, cliffs, few_cores, small_streams, false_magics, archives],
        *[records, search, search_host, search_growth, portable],
        *[encode_corpus, encode_modes, encode_cliffs],
        *[encode_few_cores, encode_host_cliffs, encode_sizes, small_writers],
        *[real_keys, long_uniform, segments, argsort],
        *[radix, slices, distributions, large_sorts, host_merge, host_sets, host_calls, calls],
        *[sort_command, sort_command_host, sort_beyond_memory],
    ]
} | {
    "portable_sorts": (portable_sorts, "portable"),
    "stages": (stages, "corpus"),
    "encode_stages": (encode_stages, "encode_corpus"),
}


def main() -> None:
    figures, folder = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])

    def rewrite(old: re.Match[str]) -> str:
        table, section = TABLES[old["name"]]
        if section not in figures:
            return old[0]
        header, *rows = table(figures)
        return old["mark"] + "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])

    for page in folder.rglob("*.md"):
        page.write_text(re.sub(r"(?P<mark><!-- table: (?P<name>\w+) -->\n)(\|.*\n)*", rewrite, page.read_text()))


if __name__ == "__main__":
    main()
