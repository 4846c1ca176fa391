"""Runs the small network that `python -m training` makes: an LSTM over words, then one over sentences."""

import json
import struct
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from math import tanh
from operator import add, mul
from typing import NamedTuple

from relay.bookkeeping.classifier import weights

Vector = Sequence[float]

STATES = ("done", "blocked", "verify", "doing")
NOTHING, UNKNOWN = 0, 1
"""The rows of the word vectors that come before the first word's."""
REQUEST = "<request>"
"""The cue of the first line, which is what the user asked."""

_WORDS_A_LINE = 80
_INPUT_SCALE = 512
_WORDS_REMEMBERED = 2048


class Line(NamedTuple):
    text: str
    cues: Container[str]


class Reading(NamedTuple):
    states: dict[str, float]
    """Their differences are log odds."""
    setbacks: list[float]
    """For each line after the request, the log odds that it shows one."""


class _Layer:
    """A matrix whose last row is the bias.

    Each row is one long integer with 32 bits for each output, so that one multiplication does the whole row.
    That spares relay a loop over the outputs, and a dependency on NumPy.
    """

    def __init__(self, values: Sequence[int], width: int, scale: float) -> None:
        def packed(row: Sequence[int]) -> int:
            return sum(value << 32 * place for place, value in enumerate(row))

        *self._rows, bias = (packed(values[start : start + width]) for start in range(0, len(values), width))
        self._signs = packed([2**31] * width)
        self._start = bias * _INPUT_SCALE + self._signs  # so that no output borrows from the next
        self._outputs = struct.Struct(f"<{width}i")
        self.unit = scale / _INPUT_SCALE
        self.width = width

    def __call__(self, inputs: Vector) -> list[float]:
        return [one * self.unit for one in self.outputs(self.weighed(inputs))]

    def weighed(self, inputs: Vector, first_row: int = 0) -> int:
        """What these inputs add to the outputs. Such shares can be summed."""
        return sum(map(mul, [round(one * _INPUT_SCALE) for one in inputs], self._rows[first_row:]))

    def outputs(self, total: int) -> Sequence[int]:
        """In `unit`s."""
        signed = (total + self._start) ^ self._signs
        return self._outputs.unpack(signed.to_bytes(self._outputs.size, "little"))


class Network:
    """`network.json` lists the words, the cues and the tables. `network.bin` has a byte for each weight."""

    def __init__(self) -> None:
        index = json.loads((weights.FOLDER / "network.json").read_bytes())
        values = memoryview((weights.FOLDER / "network.bin").read_bytes()).cast("b")
        tables = {}
        for name, (rows, width, scale) in index["tables"].items():
            tables[name], values = (values[: rows * width], width, scale), values[rows * width :]
        self._rows = numbered(index["words"].split())
        self._cues = index["cues"].split()
        self._vectors, self._width, self._scale = tables.pop("vectors")
        self._layers = {name: _Layer(*table) for name, table in tables.items()}
        self._word = lru_cache(_WORDS_REMEMBERED)(self._weigh_word)

    def read(self, lines: Sequence[Line]) -> Reading:
        shares = [self._shares("sentences", self._line(line)) for line in lines]
        in_context = self._both_ways("sentences", shares)
        states = self._layers["states"](_strongest(in_context))
        setbacks = [self._layers["setback"](one)[0] for one in in_context[1:]]
        return Reading(dict(zip(STATES, states, strict=True)), setbacks)

    def _line(self, line: Line) -> Vector:
        words = [
            [*map(add, self._word(word), self._word(pair))] for word, pair in rows_of(line.text, self._rows)
        ]
        cues = self._layers["cues"]([name in line.cues for name in self._cues])
        return [*map(add, _strongest(self._both_ways("words", words)), cues)]

    def _weigh_word(self, row: int) -> list[int]:
        vector = self._vectors[row * self._width : (row + 1) * self._width]
        return self._shares("words", [one * self._scale for one in vector])

    def _shares(self, name: str, inputs: Vector) -> list[int]:
        """What one input adds to the gates, going forward and going backward."""
        return [self._layers[f"{name}-{way}"].weighed(inputs) for way in ("forward", "backward")]

    def _both_ways(self, name: str, shares: Sequence[Sequence[int]]) -> list[Vector]:
        forward = _lstm(self._layers[f"{name}-forward"], [one for one, _ in shares])
        backward = _lstm(self._layers[f"{name}-backward"], [one for _, one in reversed(shares)])
        return [[*one, *other] for one, other in zip(forward, reversed(backward), strict=True)]


trained = cache(Network)


def numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(words, UNKNOWN + 1)}


def pieces(text: str) -> list[tuple[str, str]]:
    """Each word or Chinese character. The latter comes with the pair that it ends, which may be a word."""
    found = weights.tokens(text)[:_WORDS_A_LINE] or ["."]
    return [
        (one, before + one if min(before, one) >= "一" else "")
        for before, one in zip(["", *found], found, strict=False)
    ]


def rows_of(text: str, rows: dict[str, int]) -> list[tuple[int, int]]:
    return [(rows.get(word, UNKNOWN), rows.get(pair, NOTHING)) for word, pair in pieces(text)]


def _lstm(layer: _Layer, shares: Sequence[int]) -> list[Vector]:
    """The logistic function is written as (1 + tanh(x / 2)) / 2, which cannot overflow."""
    size, unit, half = layer.width // 4, layer.unit, layer.unit / 2
    output = memory = [0.0] * size
    outputs: list[Vector] = []
    for share in shares:
        gates = layer.outputs(share + layer.weighed(output, -size))
        admit, keep, new, show = (gates[start : start + size] for start in range(0, layer.width, size))
        memory = [
            ((1.0 + tanh(kept * half)) * old + (1.0 + tanh(admitted * half)) * tanh(value * unit)) * 0.5
            for kept, old, admitted, value in zip(keep, memory, admit, new, strict=True)
        ]
        output = [
            (1.0 + tanh(shown * half)) * tanh(one) * 0.5 for shown, one in zip(show, memory, strict=True)
        ]
        outputs.append(output)
    return outputs


def _strongest(vectors: Sequence[Vector]) -> Vector:
    return [*map(max, zip(*vectors, strict=True))]
