"""Inputs that are made to be slow to compress. The sections repeat them to the size that they need."""

import random

from measure import MB

TITLES = {
    "random": "random bytes",
    "zeros": "zeros",
    "short-runs": "runs of four equal bytes",
    "period-2": "2 bytes repeated",
    "period-of-runs": "two runs of four bytes, repeated",
    "period-1001": "1,001 bytes repeated",
    "long-period-of-runs": "200 runs of four bytes, repeated",
    "period-300k": "300 kB of text repeated",
    "fibonacci": "a Fibonacci string",
    "near-copies": "700 bytes repeated, each time with another byte changed",
}


def fibonacci(size: int) -> bytes:
    previous, word = b"a", b"ab"
    while len(word) < size:
        previous, word = word, word + previous
    return word


def runs_of_four(values: bytes) -> bytes:
    """Such runs grow by a quarter before the BWT."""
    return b"".join(bytes([value]) * 4 for value in values)


def near_copies(rng: random.Random, size: int) -> bytes:
    """Low and high bytes alternate, which gives the host's sort as many rotations to compare as a text can have."""
    period = 700
    data = bytearray(rng.randrange(128) + i % 2 * 128 for i in range(period)) * (size // period)
    for i in range(0, len(data), period + 1):
        data[i] ^= 1
    return bytes(data)


def slow_inputs(text: bytes) -> dict[str, bytes]:
    rng = random.Random(1)
    return {
        "random": rng.randbytes(9 * MB),
        "zeros": bytes(1),
        "short-runs": runs_of_four(rng.randbytes(MB // 4)),
        "period-2": b"ab",
        "period-of-runs": b"aaaabbbb",
        "period-1001": text[:1001],
        "long-period-of-runs": runs_of_four(rng.randbytes(200)),
        "period-300k": text[:300_000],
        "fibonacci": fibonacci(2 * MB),
        "near-copies": near_copies(rng, 2 * MB),
    }
