"""The sections of the figures that compress on a GPU."""

from pathlib import Path

from measure import CORPUS, MB, Bench, Command, Figures, output, seconds, usage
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


def encode_command(bench: Bench) -> Figures:
    """The whole process of clbzip2 on 8 GB of text, with no flag but -k, and then with the check that removing the input
    needs. That check also vouches for the other runs, whose output must be the same."""
    path = bench.repeat("text", bench.plain("text"), 8000 * MB)
    compressed, unchecked = bench.work / "text.bz2", bench.work / "unchecked.bz2"
    output(["clbzip2", "--device=gpu", "-c"], b"so that the driver has cached the kernels")
    output(["clbunzip2", "--device=gpu", "-t", bench.compressed("binary")])

    figures = {"kept": seconds(["clbzip2", "-k", path], before=lambda: compressed.unlink(missing_ok=True))}
    compressed.rename(unchecked)
    link = bench.work / "link"  # removing it leaves the data for the next run

    def restore() -> None:
        compressed.unlink(missing_ok=True)
        path.hardlink_to(link)

    path.rename(link)
    figures["checked"] = seconds(["clbzip2", "-f", path], before=restore)
    restore()
    figures["peak_mib"] = usage(["clbzip2", "-f", path])["peak_mib"]
    output(["cmp", compressed, unchecked])
    return figures
