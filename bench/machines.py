"""The section of the figures that shows how much machines differ. Each run adds one to those that were measured before."""

import sorts
from measure import CORPUS, Bench, Figures

MOST = 4  # older measurements are dropped


def machines(bench: Bench) -> Figures:
    """Decoding the corpus to the host, and sorting 2^28 uniform `uint32` beside CUB."""
    decoded = bench.decode("--device=gpu", "--modes=writeto", "--stages=false", *map(bench.compressed, CORPUS))
    keys = ("uint32", "28", "uniform")
    (ours,), (cub,) = sorts.ours("auto", *keys, []), sorts.cub(*keys, [])
    machine = {
        "device": decoded["devices"][0]["name"],
        "decoding": decoded["geometric_mean_gb_per_s"]["writeto"],
        "sorting": ours["gkeys_per_s"],
        "cub": cub["gkeys_per_s"],
    }
    return {"all": [*bench.earlier.get("all", []), machine][-MOST:]}
