"""Draws calls of the built-in ops, of the kinds that networks make, and prints them for `tune`."""

import argparse
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

Shape = tuple[int, ...]
Item = TypeVar("Item")

# A call reads and writes this many bytes in all, drawn evenly on a logarithmic scale.
LEAST_BYTES, MOST_BYTES = 4e6, 400e6

FLOATS = ("float16", "bfloat16", "float32")
SIGNED = ("int8", "int16", "int32", "int64")
INTEGERS = ("uint8", *SIGNED)
BYTES = {"bool": 1, "uint8": 1, "int8": 1, "int16": 2, "int32": 4, "int64": 8}
BYTES |= {"float16": 2, "bfloat16": 2, "float32": 4}

CHANNELS = (1, 3, 16, 21, 32, 48, 64, 64, 96, 128, 128, 192, 256, 256, 512, 1024)
SIDES = (7, 13, 14, 19, 20, 28, 32, 35, 40, 56, 64, 80, 112, 128, 224, 256, 512)
LENGTHS = (64, 128, 197, 384, 512, 768, 1000, 1024, 1500, 2048, 4096, 11008, 16000)

ARITHMETIC = ("Add", "Sub", "Mul", "Maximum", "Minimum", "Remainder", "FloorDivide")
FLOAT_ONLY = ("Div", "Pow", "Lerp")
PREDICATES = ("Eq", "Ne", "Gt", "Lt", "Ge", "Le", "LogicalAnd", "LogicalOr")
BITWISE = ("BitwiseAnd", "BitwiseOr", "BitwiseXor")
SECOND_INPUT = {"PowFwdOp": "exponent", "LerpFwdOp": "end"}


@dataclass(frozen=True)
class Call:
    op: str
    dtype: str
    inputs: list[Shape]
    output: Shape
    params: dict[str, Any] = field(default_factory=dict)
    channels_last: bool = False

    def size(self) -> int:
        """The bytes of all its tensors."""
        element = BYTES[self.dtype]
        written = 1 if self.op.removesuffix("FwdOp") in PREDICATES else element
        written += 8 if "Indices" in self.op else 0
        return sum(map(math.prod, self.inputs)) * element + math.prod(self.output) * written

    def line(self) -> str:
        def spell(value: Any) -> str:
            if isinstance(value, list):
                return ",".join(map(str, value))
            return str(int(value) if isinstance(value, bool) else value)

        shapes = ["x".join(map(str, shape)) for shape in self.inputs]
        params = [f"{name}={spell(value)}" for name, value in self.params.items()]
        return " ".join([self.op, self.dtype, *shapes, *["nhwc"] * self.channels_last, *params])

    def workload(self, label: str) -> dict[str, Any]:
        """As a row of its op's `workloads`."""
        names = ("input_shape", SECOND_INPUT.get(self.op, "other") + "_shape")
        shapes = {name: list(shape) for name, shape in zip(names, self.inputs, strict=False)}
        layout = {"memory_format": "channels_last"} if self.channels_last else {}
        return {"label": label, **shapes, **self.params, **layout, "dtypes": [self.dtype]}


class Sampler:
    """Each family's method gives a call with one batch item, which `draw` then enlarges."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)

    def draw(self) -> Call:
        family = self.weighted({self.window: 45, self.adaptive: 12, self.resize: 13, self.pair: 30})
        wanted = self.between(LEAST_BYTES, MOST_BYTES)
        while True:
            call = family()
            if min(call.output) < 1:
                continue
            one, two = with_items(call, 1).size(), with_items(call, 2).size()
            call = with_items(call, max(1 + round((wanted - one) / (two - one)), 1))
            if LEAST_BYTES <= call.size() <= min(2 * wanted, MOST_BYTES):
                return call

    def weighted(self, weights: dict[Item, int]) -> Item:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def chance(self, odds: float) -> bool:
        return self.rng.random() < odds

    def between(self, least: float, most: float) -> int:
        return round(least * math.pow(most / least, self.rng.random()))

    def extent(self, usual: Sequence[int]) -> int:
        """One of the usual sizes, or a third of the time any size in their range."""
        return self.between(usual[0], usual[-1]) if self.chance(1 / 3) else self.rng.choice(usual)

    def image(self, rank: int) -> Shape:
        if rank == 1:
            return (self.extent(LENGTHS),)
        side = self.extent(SIDES if rank == 2 else SIDES[:-3])
        plane = (side, side if self.chance(0.7) else round(side * self.rng.uniform(1, 1.8)))
        return plane if rank == 2 else (self.extent((4, 8, 16, 32, 64)), *plane)

    def on_images(self, op: str, dtype: str, image: Shape, output: Shape, **params: Any) -> Call:
        channels = self.rng.choice(CHANNELS)
        last = len(image) > 1 and channels > 1 and self.chance(0.35)
        return Call(op, dtype, [(0, channels, *image)], (1, channels, *output), params, last)

    def window_axis(self, rank: int) -> tuple[int, int, int]:
        """A window's size, stride and padding."""
        large = {1: (7, 9, 15, 25, 51, 101), 2: (7, 9, 11, 13, 15, 21, 31), 3: (5, 7)}[rank]
        kinds = {"halving": 30, "overlapping": 30, "sliding": 20, "large": 12, "blocks": 8}
        match self.weighted(kinds):
            case "halving":
                size = self.rng.choice((2, 2, 2, 3, 4))
                return size, size, 0
            case "overlapping":
                size, stride = self.rng.choice(
                    ((3, 2), (3, 2), (3, 2), (4, 2), (5, 2), (5, 3), (7, 4))
                )
                return size, stride, self.rng.choice((0, (size - 1) // 2))
            case "blocks":
                size = self.rng.choice((5, 7, 8, 16) if rank < 3 else (4, 5))
                return size, size, 0
            case kind:
                size = self.rng.choice(large if kind == "large" else (2, 3, 3, 3, 5, 5))
                return size, 1, self.rng.choice((0, size // 2, size // 2))

    def window(self) -> Call:
        rank = self.weighted({1: 20, 2: 60, 3: 20})
        kind = self.weighted({"Max": 30, "MaxIndices": 20, "Avg": 30, "Nd": 20})
        image = self.image(rank)
        axes = [self.window_axis(rank)] * rank
        if rank == 3 and self.chance(0.25):
            axes[0] = (1, 1, 0)  # Video networks often leave time alone.
        sizes, strides, pads = (list(each) for each in zip(*axes, strict=True))
        gap = 2 if kind != "Avg" and self.chance(0.05) else 1
        output = tuple(
            (cells + 2 * pad - (size - 1) * gap - 1) // stride + 1 if cells >= size else 0
            for cells, (size, stride, pad) in zip(image, axes, strict=True)
        )
        if kind == "Nd":
            dtype = self.rng.choice(SIGNED if self.chance(0.4) else FLOATS)
            params = {"mode": self.rng.choice(("max", "sum", "avg")), "kernel_shape": sizes}
            params |= {"strides": strides, "pads": pads * 2, "dilations": [gap] * rank}
            return self.on_images("PoolNdFwdOp", dtype, image, output, **params)
        options: dict[str, Any] = {"kernel_size": sizes, "stride": strides, "padding": pads}
        options |= {"count_include_pad": self.chance(0.7)} if kind == "Avg" else {"dilation": gap}
        op = f"{kind[:3]}Pool{rank}d{kind[3:]}FwdOp"
        return self.on_images(op, self.rng.choice(FLOATS), image, output, **options)

    def adaptive(self) -> Call:
        kind = self.weighted({"AvgPool2d": 2, "MaxPool2d": 1, "MaxPool2dIndices": 1})
        image = self.image(2)
        bins = min(self.rng.choice((1, 1, 1, 2, 3, 4, 6, 7, 7, 14)), *image)
        op, dtype = f"Adaptive{kind}FwdOp", self.rng.choice(FLOATS)
        return self.on_images(op, dtype, image, (bins, bins), output_size=[bins, bins])

    def resize(self) -> Call:
        image = self.image(2)
        factor = self.rng.choice((2, 2, 2, 4, 8, 1.5, 0.5, 0.4 * 25 ** self.rng.random()))
        output = tuple(int(cells * factor) for cells in image)
        params = {"size": list(output), "align_corners": self.chance(0.3)}
        op, dtype = "UpsampleBilinear2dFwdOp", self.rng.choice(FLOATS)
        return self.on_images(op, dtype, image, output, **params)

    def pair(self) -> Call:
        name = self.rng.choice(ARITHMETIC + FLOAT_ONLY + PREDICATES + BITWISE)
        whole = name in BITWISE or (name not in FLOAT_ONLY and self.chance(0.35))
        truth = ("bool",) if name in BITWISE + PREDICATES else ()
        dtype = self.rng.choice(INTEGERS + truth if whole else FLOATS)
        rows, length = self.extent(LENGTHS[:-4]), self.extent(LENGTHS)
        channels, plane = self.rng.choice(CHANNELS[1:]), self.image(2)
        first, second = self.weighted(
            {
                ((0, length), (0, length)): 6,
                ((0, length), (1,)): 1,
                ((0, length), (length,)): 3,  # A bias.
                ((0, length), (0, 1)): 2,  # A scale for each row.
                ((0, 1), (length,)): 2,  # A column against a row.
                ((0, rows, 1), (0, 1, rows)): 1,
                ((0, 12, rows, rows), (0, 1, 1, rows)): 1,  # A mask on attention scores.
                ((0, channels, *plane), (channels, 1, 1)): 2,
                ((0, channels, *plane), (0, channels, 1, 1)): 1,
                ((0, channels, *plane), (0, 1, *plane)): 1,
                ((0, *plane, channels), (channels,)): 2,
            }
        )
        padded = (1,) * (len(first) - len(second)) + second
        output = (1, *map(max, first[1:], padded[1:]))
        return Call(f"{name}FwdOp", dtype, [first, second], output)


def with_items(call: Call, items: int) -> Call:
    """A size of 0 in an input's shape stands for the batch."""
    inputs = [tuple(size or items for size in shape) for shape in call.inputs]
    output = (items, *call.output[1:])
    return Call(call.op, call.dtype, inputs, output, call.params, call.channels_last)


def sample(seed: int, count: int) -> list[Call]:
    sampler = Sampler(seed)
    return [sampler.draw() for _ in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int, metavar="SEED")
    parser.add_argument("count", type=int, metavar="COUNT")
    arguments = parser.parse_args()
    for call in sample(arguments.seed, arguments.count):
        print(call.line())


if __name__ == "__main__":
    main()
