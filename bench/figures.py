#!/usr/bin/env python3
"""Measures the figures of docs/performance.md beside their peers, into a JSON file.

It needs the programs that bench/run builds and installs, on PATH.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import commands
import decoding
import decoding_host
import encoding
import encoding_host
import machines
import portable
import searching
import sort_calls
import sort_command
import sorts
from measure import Bench, Figures

Section = Callable[[Bench], Figures]

BESIDE_CUB: list[Section] = [
    *[sorts.real_keys, sorts.long_uniform, sorts.segments],
    *[sorts.radix, sorts.slices, sorts.distributions, sort_calls.calls, portable.portable, machines.machines],
]
ENCODE_GPU: list[Section] = [
    *[encoding.encode_corpus, encoding.encode_modes, encoding.encode_cliffs],
    encoding_host.encode_all_cores,
]
ENCODE_SMALL: list[Section] = [
    *[encoding_host.encode_few_cores, encoding_host.encode_host_cliffs],
    *[encoding_host.encode_sizes, encoding_host.small_writers],
]
GROUPS: dict[str, list[Section]] = {
    "gpu": [
        *[commands.commands, commands.small_commands, commands.startup, commands.memory],
        *[decoding.corpus, decoding.little_memory, decoding_host.all_cores, decoding.cliffs, decoding.records, searching.search],
        *ENCODE_GPU,
        *[*BESIDE_CUB, sorts.argsort, sorts.large_sorts, sort_calls.host_sets],
        sort_command.sort_command,
    ],
    "small": [
        *[decoding_host.few_cores, decoding_host.small_streams, decoding_host.false_magics, decoding_host.archives],
        *[searching.search_host, searching.search_growth],
        *ENCODE_SMALL,
        *[sort_calls.host_calls, sorts.host_merge],
        *[sort_command.sort_command_host, sort_command.sort_beyond_memory],
    ],
    "encode_gpu": ENCODE_GPU,
    "encode_small": ENCODE_SMALL,
}
SECTIONS = {section.__name__: section for sections in GROUPS.values() for section in sections}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that bench/corpus made")
    parser.add_argument("json", type=Path, help="where the figures go; its other sections are kept")
    parser.add_argument("names", nargs="+", choices=[*GROUPS, *SECTIONS], help="sections, or groups of them")
    args = parser.parse_args()

    sections = [section for name in args.names for section in GROUPS.get(name) or [SECTIONS[name]]]
    if set(sections) & set(BESIDE_CUB) and not shutil.which("cub"):
        sys.exit("the sorts' peer, cub, is not on PATH: bench/run builds it if it finds nvcc")

    figures = json.loads(args.json.read_text()) if args.json.exists() else {}
    for section in sections:
        print(f"== {section.__name__}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir="/dev/shm") as work:
            figures[section.__name__] = section(Bench(args.corpus, Path(work), figures.get(section.__name__, {})))
        args.json.write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
