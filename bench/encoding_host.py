"""The sections of the figures that compress without a GPU."""

from measure import CORES, CORPUS, MB, Bench, Command, Figures, go_benchmark, output, seconds, usage
from slow_inputs import slow_inputs


def on_cores(bench: Bench, cores: int, inputs: dict[str, bytes], size: int) -> Figures:
    """GB/s of the command beside lbzip2, on each input repeated to a size. lbzip2 must decode our output to the input."""
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:cores]))]
    rates: Figures = {"cores": cores, "clbzip2": {}, "lbzip2": {}, "peak_mib": {}}
    for name, data in inputs.items():
        path = bench.repeat(name, data, size)
        ours: Command = [*pinned, "clbzip2", "--device=host", path]
        rates["peak_mib"][name] = usage([*ours, "-kf"])["peak_mib"]
        if output(["lbzip2", "-dc", f"{path}.bz2"]) != path.read_bytes():
            raise RuntimeError(f"the output of clbzip2 for {name} does not decode to its input")
        rates["clbzip2"][name] = size / 1e9 / seconds([*ours, "-c"])
        rates["lbzip2"][name] = size / 1e9 / seconds([*pinned, "lbzip2", f"-n{cores}", "-c", path])
    return rates


def plain_corpus(bench: Bench) -> dict[str, bytes]:
    return {name: bench.plain(name) for name in CORPUS}


def encode_all_cores(bench: Bench) -> Figures:
    """The command on the host beside lbzip2."""
    return on_cores(bench, len(CORES), plain_corpus(bench), 200 * MB)


def encode_few_cores(bench: Bench) -> Figures:
    """The command beside lbzip2 on one core and on two."""
    inputs = plain_corpus(bench)
    return {"one": on_cores(bench, 1, inputs, 20 * MB), "two": on_cores(bench, 2, inputs, 40 * MB)}


def encode_host_cliffs(bench: Bench) -> Figures:
    """The command beside lbzip2 on one core, on text and on input that is made to be slow."""
    text = bench.plain("text")
    return on_cores(bench, 1, {"text": text} | slow_inputs(text), 10 * MB)


def encode_sizes(bench: Bench) -> Figures:
    """The bytes of each file at level 9."""
    commands = {"clbzip2": ["clbzip2", "--device=host"], "lbzip2": ["lbzip2"], "bzip2": ["bzip2", "-9"]}
    inputs = plain_corpus(bench)
    return {who: {name: len(output(command, inputs[name])) for name in CORPUS} for who, command in commands.items()}


def small_writers(_: Bench) -> Figures:
    """Nanoseconds for 10,000 Writers, beside dsnet's."""
    return go_benchmark("bzip2", "TenThousandWriters")
