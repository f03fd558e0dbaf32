"""The sections of the figures that decode on a GPU."""

import random
from concurrent.futures import ThreadPoolExecutor

from measure import CORPUS, MB, Bench, Command, Figures, output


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


def little_memory(bench: Bench) -> Figures:
    """The library on 1 GB of each file, with 512 MiB of the GPU's memory."""
    flags = ["--device=gpu", "--modes=writeto", "--stages=false", "--size=1GB", "--memory=512MiB"]
    return bench.decode(*flags, *map(bench.compressed, CORPUS))
