"""Trains the network that reads replies, and writes it with a byte for each weight."""

import itertools
import json
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from relay.bookkeeping.classifier import weights
from relay.bookkeeping.classifier.replies import features, network
from training import word_vectors
from training.model import Model
from training.replies import Reply

_PASSES, _BATCH, _WARM_UP = 14, 64, 50
_HIDDEN_WORDS, _HIDDEN_CUES = 0.05, 0.3
_NUDGE = 1.3
_PADDED_SHARE, _PADDING = 0.18, (1, 1, 2, 3, 5, 12)
_GROUPS = 4


class _Line(NamedTuple):
    rows: Tensor
    cues: Tensor
    setback: bool | None


class _Case(NamedTuple):
    reply: Reply
    lines: list[_Line]


def write(replies: Sequence[Reply]) -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    words = word_vectors.words(line.text for reply in replies for line in reply.lines)
    rows, cues = network.numbered(words), [network.REQUEST, *features.OWN_CUES]

    def line(said: network.Line, setback: bool | None) -> _Line:
        seen = [float(name in said.cues) for name in cues]
        return _Line(torch.tensor(network.rows_of(said.text, rows)), torch.tensor(seen), setback)

    model = Model(word_vectors.pretrained(words), len(cues))
    _train(model, [_Case(reply, [*map(line, reply.lines, [None, *reply.setbacks])]) for reply in replies])
    shapes, values = {}, b""
    for name, table in model.tables().items():
        scale = table.abs().max().item() / 127
        shapes[name] = [*table.shape, scale]
        values += (table / scale).round().to(torch.int8).numpy().tobytes()
    index = {"tables": shapes, "cues": " ".join(cues), "words": " ".join(words)}
    (weights.FOLDER / "network.json").write_bytes(f"{json.dumps(index, ensure_ascii=False)}\n".encode())
    (weights.FOLDER / "network.bin").write_bytes(values)


def _train(model: Model, cases: list[_Case]) -> None:
    good_news: dict[bool, list[_Line]] = defaultdict(list)
    for case in cases:
        if case.reply.label == "done" and not features.answers(case.reply.whole):
            # The claims, which sound most like a repair, and half of the later sentences.
            said = zip(case.lines[1:], case.reply.lines[1:], strict=True)
            good_news[case.reply.chinese] += [line for line, seen in said if features.claims_work(seen.cues)]
            good_news[case.reply.chinese] += case.lines[2::2]
    steps = _PASSES * int(sum(case.reply.worth for case in cases)) // _BATCH
    optimizers = _optimizers(model)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(one, lambda step: min((step + 1) / _WARM_UP, 1 - step / steps))
        for one in optimizers
    ]
    for step, chosen in enumerate(itertools.islice(_batches(cases), steps)):
        batch = [_padded(case, good_news[case.reply.chinese]) for case in chosen]
        _learn(model, batch, _NUDGE if step > steps / _PASSES else 0)
        nn.utils.clip_grad_norm_(model.layers.parameters(), 2)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % 500 == 0:
            print(f"network: step {step:,} of {steps:,}", flush=True)


def _optimizers(model: Model) -> list[torch.optim.Optimizer]:
    """Muon learns faster than Adam, but is only for the matrices inside a network."""
    inside: list[Tensor] = []
    others: list[Tensor] = []
    for name, values in model.layers.named_parameters():
        is_inside = name.startswith(("shorten", "words", "sentences")) and values.dim() == 2
        (inside if is_inside else others).append(values)
    return [
        torch.optim.Muon(inside, 0.01, weight_decay=0.15, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 0.006, weight_decay=0.05),
        torch.optim.SparseAdam(model.own.parameters(), 0.012),
    ]


def _batches(cases: list[_Case]) -> Iterator[list[_Case]]:
    """A case's worth is its chance to be in a pass."""
    while True:
        chosen = [case for case in cases if random.random() < case.reply.worth]
        random.shuffle(chosen)
        yield from (chosen[end - _BATCH : end] for end in range(_BATCH, len(chosen) + 1, _BATCH))


def _padded(case: _Case, good_news: list[_Line]) -> _Case:
    """Real replies are longer than the examples, and no amount of other good news makes up for a setback."""
    lines = list(case.lines)
    if case.reply.label in ("done", "blocked") and random.random() < _PADDED_SHARE:
        for line in random.sample(good_news, random.choice(_PADDING)):
            lines.insert(random.randint(1, len(lines)), line)
    return _Case(case.reply, lines)


def _learn(model: Model, batch: list[_Case], nudge: float) -> None:
    """Learns each reply as it is, and again with its words nudged the way that hurts most.

    Without the second time the network learns the examples' topics by heart.
    """
    lines = [line for case in batch for line in case.lines]
    # Lines of like length go together, to save padding.
    lengths, order = torch.tensor([len(line.rows) for line in lines]).sort()
    groups = order.chunk(_GROUPS)
    rows = [_some_hidden(pad_sequence([lines[at].rows for at in group.tolist()], True)) for group in groups]
    cues = functional.dropout(torch.stack([line.cues for line in lines]), _HIDDEN_CUES)
    states = torch.tensor([network.STATES.index(case.reply.label) for case in batch])
    counts = [len(case.lines) for case in batch]
    known = torch.tensor([line.setback is not None for line in lines])
    setbacks = torch.tensor([float(line.setback) for line in lines if line.setback is not None])

    def loss(words: list[Tensor]) -> Tensor:
        read = torch.cat([*map(model.lines, words, lengths.chunk(_GROUPS))])[order.argsort()]
        state, setback = model.read(read, cues, counts)
        worst = pad_sequence(setback.split(counts), True, -math.inf)[:, 1:].amax(1)
        return (
            functional.cross_entropy(state, states, label_smoothing=0.02)
            + functional.binary_cross_entropy_with_logits(setback[known], setbacks, reduction="sum")
            / len(batch)
            + functional.binary_cross_entropy_with_logits(worst, states.bool().float()) / 2
        )

    # Each word is looked up once, however often the batch has it.
    used, places = torch.cat([group.flatten() for group in rows]).unique(return_inverse=True)
    vectors = model.vectors(used)
    words = [
        functional.embedding_bag(at.view(-1, 2), vectors, mode="sum").unflatten(0, group.shape[:2])
        for at, group in zip(places.split([group.numel() for group in rows]), rows, strict=True)
    ]
    apart = [group.detach().requires_grad_() for group in words]
    loss(apart).backward()
    if nudge:
        loss([one + nudge * functional.normalize(one.grad, dim=(1, 2)) for one in apart]).backward()
    torch.autograd.backward(words, [one.grad for one in apart])


def _some_hidden(rows: Tensor) -> Tensor:
    hidden = torch.rand(*rows.shape[:2], 1) < _HIDDEN_WORDS
    return torch.where(hidden, torch.tensor([network.UNKNOWN, network.NOTHING]), rows)
