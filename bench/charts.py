#!/usr/bin/env python3
"""charts.py FIGURES.json FOLDER: draws decoding.svg and sorting.svg."""

import json
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from measure import CORPUS, Figures

OURS, OURS_ON_THE_HOST, PEER = "#1b6ca8", "#7fb8dd", "#8c8c8c"

Series = tuple[str, list[float], str]  # a label, a value for each group, and a colour


def bar_chart(path: Path, title: str, unit: str, groups: list[str], series: list[Series]) -> None:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    width = 0.84 / len(series)
    for i, (label, values, colour) in enumerate(series):
        places = [column + (i - (len(series) - 1) / 2) * width for column in range(len(groups))]
        bars = axes.bar(places, values, width, label=label, color=colour)
        axes.bar_label(bars, [f"{value:.{1 if value >= 1 else 2}f}" for value in values], padding=2, fontsize=8)
    axes.set_xticks(range(len(groups)), groups)
    axes.set_ylabel(unit)
    axes.set_title(title, loc="left", fontweight="bold")
    axes.margins(y=0.22)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", ncols=len(series), frameon=False)
    figure.savefig(path, metadata={"Date": None})


def decoding(figures: Figures, path: Path) -> None:
    gpu, host = figures["corpus"], figures["all_cores"]
    on_gpu = [file["modes"]["writeto"]["gb_per_s"] for file in gpu["files"]]
    series = [
        (f"the library, {gpu['devices'][0]['name']}", on_gpu, OURS),
        (f"clbunzip2, {host['cores']} cores", [host["clbunzip2"][name] for name in CORPUS], OURS_ON_THE_HOST),
        (f"lbzip2, {host['cores']} cores", [host["lbzip2"][name] for name in CORPUS], PEER),
    ]
    bar_chart(path, "Decoding bzip2 into host memory", "GB/s of output, CRCs checked", CORPUS, series)


def sorting(figures: Figures, path: Path) -> None:
    ours, cub = ([case for case in figures["radix"][who] if not case["slices"]] for who in ["ours", "cub"])
    groups = [f"$2^{{{case['length'].bit_length() - 1}}}$\n{case['type']}" + "\npairs" * case["pairs"] for case in ours]
    series = [
        ("blocksort", [case["gkeys_per_s"] for case in ours], OURS),
        ("CUB", [case["gkeys_per_s"] for case in cub], PEER),
    ]
    bar_chart(path, f"Radix sort of uniform keys on an {cub[0]['device']}", "Gkeys/s", groups, series)


def main() -> None:
    matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "blocksort", "font.size": 10}
    figures = json.loads(Path(sys.argv[1]).read_text())
    for chart in [decoding, sorting]:
        chart(figures, Path(sys.argv[2], f"{chart.__name__}.svg"))


if __name__ == "__main__":
    main()
