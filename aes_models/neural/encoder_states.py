"""A frozen encoder's view of a whole essay."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray

from aes_models.neural import pretrained
from aes_models.neural.hardware import pack_linear_layers
from aes_models.text.shared import Representation


@lru_cache(maxsize=1)
def _frozen_encoder(name: str, layers: int | None, dtype: torch.dtype, device: str) -> torch.nn.Module:
    model = pretrained.load_encoder(name, layers, dtype, device)
    pack_linear_layers(model)
    return model


@dataclass(frozen=True)
class EncoderStates(Representation[NDArray[np.float16]]):
    """The mean and the maximum, over all word pieces, of the upper half of the layers: (2, layers, width).

    Each window is encoded alone, so no other essay can change even the last bit.
    """

    encoder: str = field(repr=False)  # `version` tells encoders apart, however they are named
    layers: int | None
    window: int
    device: str
    dtype: torch.dtype

    def version(self) -> str:
        return pretrained.revision(self.encoder)

    def wants_gpu(self) -> bool:
        return self.device != "cpu"

    def is_slow(self) -> bool:
        return True

    @torch.inference_mode()
    def compute(self, text: str) -> NDArray[np.float16]:
        model = _frozen_encoder(self.encoder, self.layers, self.dtype, self.device)
        read = []
        for window in pretrained.windows(self.encoder, text, self.window):
            ids, mask = (
                part.to(self.device) for part in pretrained.padded(self.encoder, [window], self.window)
            )
            layers = model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states[1:]
            read.append(torch.cat(layers[len(layers) // 2 :])[:, : len(window)])
        states = torch.cat(read, dim=1).float()
        return torch.stack([states.mean(dim=1), states.amax(dim=1)]).cpu().numpy().astype(np.float16)

    def flattened(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """A row for each essay."""
        return self.matrix(texts, lambda states: np.array(states).reshape(len(states), -1))
