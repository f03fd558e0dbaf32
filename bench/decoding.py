"""The sections of the figures that decode on a GPU."""

import random
from concurrent.futures import ThreadPoolExecutor

from measure import CORES, CORPUS, MB, Bench, Command, Figures, output, seconds, seconds_within, usage


def corpus(bench: Bench) -> Figures:
    """The library on the GPU, on 8 GB of each file."""
    return bench.decode("--device=gpu", *map(bench.compressed, CORPUS))


def records(bench: Bench) -> Figures:
    """Workers that count the lines of 8 GB of text, one for each core, beside `WriteTo`."""
    return bench.decode("--device=gpu", "--modes=writeto,records", "--stages=false", bench.compressed("text"))


def cliffs(bench: Bench) -> Figures:
    """The library on the GPU, on unusual files that might be much slower than the corpus."""
    text = bench.plain("text")
    rng = random.Random(1)
    runs = b"".join(bytes([rng.randrange(256)]) * rng.randrange(1, 4000) for _ in range(100_000))
    pages = [text[at : at + 2 * MB] for at in range(0, len(text), 2 * MB)]
    recipes: dict[str, tuple[Command, list[bytes]]] = {
        "level-1": (["bzip2", "-1"], [text[: 10 * MB]]),
        "lbzip2": (["lbzip2"], [text]),
        "pbzip2": (["pbzip2", "-c"], [text]),
        "short-streams": (["lbzip2", "-u"], pages),
        "periodic": (["lbzip2"], [text[:1000] * 9000]),
        "long-runs": (["lbzip2", "-u"], [runs]),
        "incompressible": (["lbzip2"], [rng.randbytes(9 * MB)]),
    }

    def compress(name: str) -> str:
        encoder, streams = recipes[name]
        return str(bench.write(name, b"".join(output(encoder, stream) for stream in streams)))

    with ThreadPoolExecutor() as pool:
        return bench.decode("--device=gpu", "--modes=writeto", "--stages=false", *pool.map(compress, recipes))


def command(bench: Bench) -> Figures:
    """The whole process of `clbunzip2 -t` on text, with no other flag, beside `lbzip2 -t`."""
    text = bench.plain("text")
    inputs = {"1kB": bench.write("1kB.bz2", output(["bzip2"], text[:1000]))}
    inputs["10MB"] = bench.write("10MB.bz2", output(["bzip2"], text[: 10 * MB]))
    inputs |= {size: bench.grow("text", size)[0] for size in ["100MB", "1GB", "4GB", "8GB"]}
    output(["clbunzip2", "--device=gpu", "-t", inputs["1kB"]])  # so that the driver has cached the kernels

    figures: Figures = {}
    for size, path in inputs.items():
        ours = seconds(["clbunzip2", "-t", path], runs=21 if size == "1kB" else 3)
        figures[size] = {"clbunzip2": ours, "lbzip2": seconds_within(["lbzip2", "-t", path], max(2, 2 * ours))}
        path.unlink()

    with ThreadPoolExecutor() as pool:
        samples = list(pool.map(lambda at: output(["bzip2"], text[at : at + MB]), range(0, 32 * MB, MB)))
    files = [bench.write(f"{i}.bz2", samples[i % len(samples)]) for i in range(4000)]
    listing = bench.write("files", b"\0".join(map(bytes, files)))
    ours = seconds(["clbunzip2", "-t", *files])
    xargs: Command = ["xargs", "-0", "-a", listing, "-n50", f"-P{len(CORES)}", "lbzip2", "-n1", "-t"]
    figures["4000 files"] = {"clbunzip2": ours, "lbzip2": seconds_within(xargs, 3.5 * ours)}
    return figures


def startup(bench: Bench) -> Figures:
    """Seconds for a process that opens the GPU and decodes next to nothing."""
    tiny: Command = ["clbunzip2", "--device=gpu", "-t", bench.write("1kB.bz2", output(["bzip2"], bytes(1000)))]
    output(tiny)
    return {"cached": seconds(tiny), "compiling": seconds(["env", "CUDA_CACHE_DISABLE=1", *tiny])}


def memory(bench: Bench) -> Figures:
    """The host's peak MiB in one run of the command, on the file that is largest when compressed."""
    return {"gpu": usage(["clbunzip2", "--device=gpu", "-c", bench.grow("binary", "8GB")[0]])["peak_mib"]}
