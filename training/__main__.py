"""Writes the tables and the network, or those named, then shows what each threshold for `done` would give."""

import json
import sys

from relay.bookkeeping.classifier import weights
from relay.bookkeeping.classifier.replies import network, outcomes
from training import fitting, replies, tables

_THRESHOLDS = (0.5, 0.75, 0.9, 1.25, 1.5)


def write(name: str) -> None:
    if name == "network":
        from training.network import write as write_network  # the tables need no PyTorch

        write_network(replies.read(left_out=False))
        return
    table = fitting.fit(tables.TABLES[name]())
    text = json.dumps(table, ensure_ascii=False, indent=0, separators=(",", ":"))
    (weights.FOLDER / f"{name}.json").write_text(f"{text}\n", "utf-8", newline="\n")
    print(f"{name}: {len(table):,} weights")


def score() -> None:
    odds: dict[bool, list[float]] = {True: [], False: []}
    for one in replies.read(left_out=True):
        odds[one.label == "done"].append(outcomes.delivery_odds(one.whole, network.trained().read(one.lines)))
    print(f"booked as done, of {len(odds[True]):,} deliveries and {len(odds[False]):,} others left out:")
    for least in _THRESHOLDS:
        right, wrong = (sum(one >= least for one in odds[side]) / len(odds[side]) for side in (True, False))
        print(f"  at {least}: {right:.1%} and {wrong:.1%}")


for chosen in sys.argv[1:] or [*tables.TABLES, "network"]:
    write(chosen)
score()
