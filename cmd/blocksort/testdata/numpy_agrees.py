"""numpy_agrees.py BLOCKSORT: has it sort arrays that NumPy wrote, and compares what NumPy reads back with numpy.sort."""

import io
import itertools
import subprocess
import sys

import numpy

TYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]
SHAPES = [(0,), (1,), (1000,), (600_000,), (0, 3), (3, 0), (7, 1), (5, 4, 33), (50_000, 6), (2, 300_000)]


def make(dtype: numpy.dtype, shape: tuple[int, ...], random: numpy.random.Generator) -> numpy.ndarray:
    array = numpy.frombuffer(random.bytes(int(numpy.prod(shape)) * dtype.itemsize), dtype).reshape(shape).copy()
    if dtype.kind == "f":
        for special in [numpy.nan, -numpy.nan, numpy.inf, -numpy.inf, 0.0, -0.0]:
            array[random.random(shape) < 0.02] = special
    return array


def descending(array: numpy.ndarray) -> numpy.ndarray:
    keys = -array if array.dtype.kind == "f" else ~array
    return numpy.take_along_axis(array, numpy.argsort(keys, kind="stable"), -1)


def check(array: numpy.ndarray, version: int, flags: list[str], want: numpy.ndarray) -> None:
    file = io.BytesIO()
    numpy.lib.format.write_array(file, array, (version, 0))
    command = [sys.argv[1], "sort", "--device=host", *flags]
    got = numpy.load(io.BytesIO(subprocess.run(command, input=file.getvalue(), stdout=subprocess.PIPE, check=True).stdout))
    if (got.dtype, got.shape, got.tobytes()) != (array.dtype, want.shape, want.tobytes()):
        sys.exit(f"NumPy disagrees for {array.dtype.str} {array.shape}, version {version}, with {flags}")


def main() -> None:
    random = numpy.random.default_rng(1)
    for (order, name, shape), version in zip(itertools.product("<>", TYPES, SHAPES), itertools.cycle([1, 2, 3])):
        array = make(numpy.dtype(order + name), shape, random)
        ascending = numpy.sort(array, kind="stable")
        check(array, version, [], ascending)
        check(array, version, ["--buffer-size=1MB"], ascending)
        check(array, version, ["-r"], descending(array))
        check(array, version, ["--top=5", "--buffer-size=1MB"], ascending[..., :5])


if __name__ == "__main__":
    main()
