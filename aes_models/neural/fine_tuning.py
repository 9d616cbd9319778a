"""BERT+F as Uto, Xie and Ueno (2020) train it: the whole encoder, under one linear layer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aes_models.neural import pretrained, training
from aes_models.scorer import Dev
from aes_models.standardise import ClippedScaler
from aes_models.state import State
from aes_models.text.analysis import Analysis
from aes_models.unit_range import UnitRange

# The new layer starts from nothing, and would hardly move at an encoder's learning rate.
_HEAD_LEARNING_RATE = 1e-3


class EncoderWithFeatures(nn.Module):
    def __init__(self, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(0.1)
        self.output = nn.Linear(width, 1)

    def forward(self, ids: Tensor, mask: Tensor, owned: Tensor, features: Tensor) -> Tensor:
        """`ids` and `mask` are windows by pieces; `owned`, essays by windows, says whose each window is."""
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        essays = (
            owned @ (states * mask[..., None]).sum(dim=1) / (owned @ mask.sum(dim=1, keepdim=True).float())
        )
        return self.output(torch.cat([self.dropout(essays), features], dim=1)).squeeze(1)


@dataclass
class FineTuned:
    encoder: str
    layers: int | None
    window: int
    device: str
    learning_rate: float
    schedule: training.Schedule
    analysis: Analysis

    def fit(self, texts: Sequence[str], scores: NDArray[np.float64], dev: Dev | None) -> Self:
        self.scaler_ = ClippedScaler().fit(self.analysis.features_of(texts))
        self.range_ = UnitRange.of(scores)
        train = self._examples(texts), self.range_.to_unit(scores)
        torch.manual_seed(self.schedule.seed)
        self.network_ = self._network()
        head: dict[str, Any] = {"params": self.network_.output.parameters(), "lr": _HEAD_LEARNING_RATE}
        optimiser = torch.optim.AdamW(
            [{"params": self.network_.encoder.parameters()}, head], lr=self.learning_rate
        )
        held_out = (self._examples(dev.texts), self.range_.to_unit(dev.scores)) if dev else None
        training.train(self.network_, optimiser, self.schedule, train, held_out)
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.range_.to_scores(training.predict(self.network_, self._examples(texts)))

    def state(self) -> State:
        weights = training.weights_of(self.network_)
        return {"scaler": self.scaler_.state(), "range": asdict(self.range_), "network": weights}

    def restore(self, state: State) -> Self:
        self.scaler_, self.range_ = ClippedScaler().restore(state["scaler"]), UnitRange(**state["range"])
        self.network_ = self._network()
        training.set_weights(self.network_, state["network"])
        return self

    def _network(self) -> EncoderWithFeatures:
        encoder = pretrained.load_encoder(self.encoder, self.layers)
        width = encoder.config.hidden_size + self.scaler_.n_features_in_
        return EncoderWithFeatures(encoder, width).to(self.device)

    def _examples(self, texts: Sequence[str]) -> training.Examples:
        essays = [pretrained.windows(self.encoder, text, self.window) for text in texts]
        features = torch.tensor(self.scaler_.transform(self.analysis.features_of(texts))).float()

        def inputs(rows: NDArray[np.int64]) -> Sequence[Tensor]:
            windows = [window for row in rows for window in essays[row]]
            owned = torch.block_diag(*(torch.ones(1, len(essays[row])) for row in rows))
            return *pretrained.padded(self.encoder, windows, self.window), owned, features[rows]

        lengths = np.array([sum(map(len, windows)) for windows in essays])
        return training.Examples(inputs, lengths)
