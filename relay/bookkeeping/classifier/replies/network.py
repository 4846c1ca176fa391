"""Runs the small network that `python -m training` makes: an LSTM over words, then one over sentences."""

import json
import struct
from collections.abc import Container, Sequence
from functools import cache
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
_MIDDLE = 2**31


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
        self._start = bias * _INPUT_SCALE + packed([_MIDDLE] * width)  # so that no output is below zero
        self._outputs = struct.Struct(f"<{width}I")
        self._scale = scale / _INPUT_SCALE
        self.width = width

    def __call__(self, inputs: Vector) -> list[float]:
        total = sum(map(mul, [round(one * _INPUT_SCALE) for one in inputs], self._rows), self._start)
        outputs = self._outputs.unpack(total.to_bytes(self._outputs.size, "little"))
        return [(one - _MIDDLE) * self._scale for one in outputs]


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

    def read(self, lines: Sequence[Line]) -> Reading:
        in_context = self._both_ways("sentences", [*map(self._line, lines)])
        states = self._layers["states"](_strongest(in_context))
        setbacks = [self._layers["setback"](one)[0] for one in in_context[1:]]
        return Reading(dict(zip(STATES, states, strict=True)), setbacks)

    def _line(self, line: Line) -> Vector:
        words = [
            [(one + other) * self._scale for one, other in zip(*map(self._vector, rows), strict=True)]
            for rows in rows_of(line.text, self._rows)
        ]
        cues = self._layers["cues"]([name in line.cues for name in self._cues])
        return [*map(add, _strongest(self._both_ways("words", words)), cues)]

    def _vector(self, row: int) -> Sequence[int]:
        return self._vectors[row * self._width : (row + 1) * self._width]

    def _both_ways(self, name: str, inputs: Sequence[Vector]) -> list[Vector]:
        forward = _lstm(self._layers[f"{name}-forward"], inputs)
        backward = _lstm(self._layers[f"{name}-backward"], inputs[::-1])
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


def _lstm(layer: _Layer, inputs: Sequence[Vector]) -> list[Vector]:
    size = layer.width // 4
    output = memory = [0.0] * size
    outputs: list[Vector] = []
    for one in inputs:
        gates = layer([*one, *output])
        admit, keep, new, show = (gates[start : start + size] for start in range(0, layer.width, size))
        memory = [*map(add, map(_gated, keep, memory), map(_gated, admit, map(tanh, new)))]
        output = [*map(_gated, show, map(tanh, memory))]
        outputs.append(output)
    return outputs


def _gated(gate: float, value: float) -> float:
    return value * (1 + tanh(gate / 2)) / 2  # the logistic function, in a form that cannot overflow


def _strongest(vectors: Sequence[Vector]) -> Vector:
    return [*map(max, zip(*vectors, strict=True))]
