"""The network's words, each with a pretrained vector, so that a rare one reads like its kin."""

from collections import Counter
from collections.abc import Iterable

import torch
from transformers import AutoModel, AutoTokenizer

from relay.bookkeeping.classifier.replies import network

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZE = 160

_FEWEST_PAIRS = 8
_BATCH = 512
_LENGTH = 4


def words(texts: Iterable[str]) -> list[str]:
    """Every word and character, and the pairs of characters that are common or a word to the model."""
    found = [piece for text in texts for piece in network.pieces(text)]
    pairs = Counter(pair for _, pair in found if pair)
    known = AutoTokenizer.from_pretrained(MODEL).get_vocab()
    kept = {pair for pair, count in pairs.items() if count >= _FEWEST_PAIRS or pair in known}
    return sorted({word for word, _ in found} | kept, key=lambda word: (len(word), word))  # saves padding


def pretrained(listed: list[str]) -> torch.Tensor:
    """Two empty rows, then one for each word, along the directions in which the words differ most."""
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    model.requires_grad_(False)
    parts = []
    for start in range(0, len(listed), _BATCH):
        given = tokenizer(listed[start : start + _BATCH], padding=True, return_tensors="pt")
        counts = given["attention_mask"][..., None]
        parts.append((model(**given).last_hidden_state * counts).sum(1) / counts.sum(1))
    found = torch.cat(parts)
    left, spread, _ = torch.linalg.svd(found - found.mean(0), full_matrices=False)
    short = torch.nn.functional.normalize(left[:, :SIZE] * spread[:SIZE].sqrt()) * _LENGTH
    return torch.cat([torch.zeros(network.UNKNOWN + 1, SIZE), short])
