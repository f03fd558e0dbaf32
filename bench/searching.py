"""The sections of the figures that search with the library."""

import random
from pathlib import Path

from decoding_host import alternately
from measure import MB, Bench, Command, Figures, output, usage

PATTERN = "[A-Z][a-z]+ing [0-9]+"


def search(bench: Bench) -> Figures:
    """The library on the GPU beside `Batches`, on 8 GB of text, and of the same text in lines of 1 MB."""
    text = bench.plain("text").replace(b"\n", b" ")
    lines = b"".join(text[at : at + MB - 1] + b"\n" for at in range(0, len(text), MB - 1))
    long_lines = bench.write("long-lines.bz2", output(["lbzip2"], lines))
    flags = ["search", "--device=gpu", "--stages=false"]
    # Nearly every long line has the usual word, so they get one that few have.
    return {
        "text": bench.files_report(*flags, bench.compressed("text")),
        "long_lines": bench.files_report(*flags, "--word=zymotic", long_lines),
    }


def search_host(bench: Bench) -> Figures:
    """The CPU seconds of `blocksort grep` on the host beside those of `clbunzip2 -t`, on 400 MB of text."""
    path, _ = bench.grow("text", "400MB")
    distinct = sorted({word for word in bench.plain("text").split() if len(word) >= 6 and word.isalpha() and word.islower()})
    words = bench.write("words", b"".join(word + b"\n" for word in random.Random(1).sample(distinct, 1000)))
    queries: dict[str, Command] = {
        "word": ["government"],
        "anycase": ["-i", "government"],
        "pattern": ["-E", PATTERN],
        "words": ["-F", "-f", words],
    }
    commands: dict[str, Command] = {name: ["blocksort", "grep", "--device=host", *query, path] for name, query in queries.items()}
    return alternately(commands | {"check": ["clbunzip2", "--device=host", "-t", path]}, runs=5)


def search_growth(bench: Bench) -> Figures:
    """The CPU seconds and the peak memory of counting on the host, for the worst cases at one and ten times the size."""
    letters = bytes(random.Random(1).choices(b"ab", k=MB))
    cases = {
        "states": ("[ab]*a[ab]{25}c", b"\n".join(letters[at : at + 999] for at in range(0, MB, 1000)) + b"\n", 2),
        "states_one_line": ("[ab]*a[ab]{25}c", letters, 2),
        "one_line": ("government.*\x01", bench.plain("text")[:MB].replace(b"\n", b" "), 100),
    }

    def grown(data: bytes, times: int) -> Path:
        """The data so many times, and then an end that makes the last line match."""
        return bench.write("grown.bz2", output(["lbzip2"], data) * times + output(["lbzip2"], b"a" * 26 + b"c government\x01"))

    return {
        name: {str(size): usage(["blocksort", "grep", "--device=host", "-cE", pattern, grown(data, size)]) for size in [mb, 10 * mb]}
        for name, (pattern, data, mb) in cases.items()
    }
