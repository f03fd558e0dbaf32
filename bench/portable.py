"""The section of the figures that gives a GPU the kernels and the checks that other makers' GPUs get."""

import os
from unittest.mock import patch

import sorts
from encoding import plain_file
from measure import CORPUS, Bench, Figures


def portable(bench: Bench) -> Figures:
    """The portable kernels on 4 GB of each file and on 2^28 uniform keys, beside CUB; and the sort with its checks."""
    flags, keys = ["--device=gpu", "--size=4GB"], ("uint32,uint64", "28", "uniform")
    with patch.dict(os.environ, BLOCKSORT_KERNELS="portable"):
        figures: Figures = {
            "decode": bench.decode(*flags, "--modes=writeto", *map(bench.compressed, CORPUS)),
            "encode": bench.encode(*flags, "--modes=write", *(plain_file(bench, name) for name in CORPUS)),
            "ours": sorts.ours("radix", *keys, []),
            "cub": sorts.cub(*keys, []),
        }
        with patch.dict(os.environ, BLOCKSORT_CHECKS="always"):
            return figures | {"checked": sorts.ours("radix", *keys, [])}
