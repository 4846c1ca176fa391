"""The network in PyTorch. `replies/network.py` does the same sums on the tables that `tables` gives."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from relay.bookkeeping.classifier.replies import network

_VECTOR, _WORD_MEMORY, _SENTENCE_MEMORY = 56, 64, 64
_LOWEST = -9  # below any output of an LSTM, so that padding is never the strongest
_GAIN = 2  # an LSTM's outputs start small


class Model:
    def __init__(self, pretrained: Tensor, cues: int) -> None:
        self._pretrained = pretrained
        self.own = nn.Embedding.from_pretrained(
            torch.zeros(len(pretrained), _VECTOR), freeze=False, sparse=True, padding_idx=network.NOTHING
        )
        """What the examples add to each word's pretrained vector."""
        self.layers = nn.ModuleDict(
            {
                "shorten": nn.Linear(pretrained.shape[1], _VECTOR, bias=False),
                "words-forward": nn.LSTM(_VECTOR, _WORD_MEMORY, batch_first=True),
                "words-backward": nn.LSTM(_VECTOR, _WORD_MEMORY, batch_first=True),
                "cues": nn.Linear(cues, 2 * _WORD_MEMORY),
                "sentences-forward": nn.LSTM(2 * _WORD_MEMORY, _SENTENCE_MEMORY, batch_first=True),
                "sentences-backward": nn.LSTM(2 * _WORD_MEMORY, _SENTENCE_MEMORY, batch_first=True),
                "states": nn.Linear(2 * _SENTENCE_MEMORY, len(network.STATES)),
                "setback": nn.Linear(2 * _SENTENCE_MEMORY, 1),
            }
        )

    def vectors(self, rows: Tensor) -> Tensor:
        return self.layers["shorten"](self._pretrained[rows]) + self.own(rows)

    def lines(self, words: Tensor, lengths: Tensor) -> Tensor:
        return _strongest(*self._both_ways("words", words, lengths))

    def read(self, lines: Tensor, cues: Tensor, lengths: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The states of each reply, and the setback of each line. `lengths` counts each reply's lines."""
        replies = pad_sequence((lines * _GAIN + self.layers["cues"](cues)).split(lengths), batch_first=True)
        in_context, real = self._both_ways("sentences", replies, torch.tensor(lengths))
        states = self.layers["states"](_strongest(in_context, real))
        return states * _GAIN, self.layers["setback"](in_context[real])[:, 0] * _GAIN

    def _both_ways(self, name: str, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Also which places are no padding. Each input is turned round within its own length."""
        places = torch.arange(inputs.shape[1])
        real = places < lengths[:, None]
        turned = torch.arange(len(inputs))[:, None], torch.where(real, lengths[:, None] - 1 - places, places)
        forward, _ = self.layers[f"{name}-forward"](inputs)
        backward, _ = self.layers[f"{name}-backward"](inputs[turned])
        return torch.cat([forward, backward[turned]], -1), real

    def tables(self) -> dict[str, Tensor]:
        """A row for each input and one for the bias, with the gains folded in."""
        found = {"vectors": self.vectors(torch.arange(len(self._pretrained)))}
        for name, layer in self.layers.items():
            if isinstance(layer, nn.LSTM):
                inputs = layer.weight_ih_l0.T * (_GAIN if name.startswith("sentences") else 1)
                found[name] = torch.vstack(
                    [inputs, layer.weight_hh_l0.T, layer.bias_ih_l0 + layer.bias_hh_l0]
                )
            elif name != "shorten":
                gain = 1 / _GAIN if name == "cues" else _GAIN
                found[name] = torch.vstack([layer.weight.T, layer.bias]) * gain
        return found


def _strongest(outputs: Tensor, real: Tensor) -> Tensor:
    return outputs.masked_fill(~real[..., None], _LOWEST).amax(1)
