"""The sections of the figures that compress on a GPU."""

from pathlib import Path

from measure import CORPUS, Bench, Command, Figures
from slow_inputs import slow_inputs


def plain_file(bench: Bench, name: str) -> Path:
    return bench.write(name, bench.plain(name))


def encode_corpus(bench: Bench) -> Figures:
    """The library on the GPU, on 8 GB of each file."""
    return bench.encode("--device=gpu", "--modes=write", *(plain_file(bench, name) for name in CORPUS))


def encode_modes(bench: Bench) -> Figures:
    """The library on the GPU, on text: what reading the input and checking the blocks cost, and a small memory limit."""
    args: Command = ["--device=gpu", "--stages=false", plain_file(bench, "text")]
    return {
        "all": bench.encode("--size=2GB", *args),
        "128MiB": bench.encode("--size=200MB", "--modes=write", "--memory=128MiB", *args),
        "level-1": bench.encode("--size=2GB", "--modes=write", "--level=1", *args),
    }


def encode_cliffs(bench: Bench) -> Figures:
    """The library on the GPU, on input that is made to be slow."""
    files = [bench.write(name, data) for name, data in slow_inputs(bench.plain("text")).items()]
    return bench.encode("--device=gpu", "--modes=write", "--stages=false", "--size=500MB", *files)
