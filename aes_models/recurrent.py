"""The recurrent scorers: an LSTM with a mean over time, and SkipFlow."""

import hashlib
import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, PositiveFloat, PositiveInt
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from aes_models.neural import training, word_vectors
from aes_models.neural.hardware import Device, Precision, padded_length, pick_device, pick_dtype
from aes_models.neural.recurrent_networks import MeanOverTime, SkipFlowNetwork
from aes_models.scorer import Dev, Scorer, settings
from aes_models.state import State, in_order, numbered
from aes_models.text.shared import Representation
from aes_models.text.tokens import lower_tokens
from aes_models.unit_range import UnitRange

_UNKNOWN = "<unknown>"


@dataclass(frozen=True)
class Tokens(Representation[list[str]]):
    def compute(self, text: str) -> list[str]:
        return [sys.intern(token) for token in lower_tokens(text)]


def _hash(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest())


@settings
class Lstm(Scorer):
    """An LSTM over words, with a mean over time (Taghipour and Ng 2016).

    Word vectors start from `vectors`: "essays" for the training essays' own co-occurrences, a GloVe or
    word2vec text file, or an encoder's name. `length_term` gives the output layer the essay's log length.
    Adam's learning rate warms up and decays; RMSprop's is constant, as in the original. The prediction is
    the mean of `networks` networks, trained from different seeds.
    """

    vectors: str = word_vectors.FROM_ESSAYS
    vocabulary: PositiveInt = 4000
    embedding_size: PositiveInt = 50
    units: PositiveInt = 64
    length_term: bool = True
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    networks: PositiveInt = 2
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 32
    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: PositiveFloat = 0.005
    device: Device = "cpu"
    precision: Precision = "auto"

    def representations(self) -> Sequence[Tokens]:
        return (Tokens(),)

    def version(self) -> str:
        device = pick_device(self.device)
        return f"{word_vectors.version(self.vectors)} {device} {pick_dtype(self.precision, device)}"

    def wants_gpu(self) -> bool:
        return pick_device(self.device) != "cpu"

    def fit(self, texts: Sequence[str], scores: ArrayLike, *, dev: Dev | None = None) -> Self:
        counts = Counter(chain.from_iterable(chain.from_iterable(Tokens().in_batches(texts))))
        words = [_UNKNOWN, *(word for word, count in counts.most_common(self.vocabulary) if count > 1)]
        self.vocabulary_ = {_hash(word): index for index, word in enumerate(words)}
        self.range_ = UnitRange.of(scores)
        essays = self._indices(texts)
        self.longest_ = max(map(len, essays))
        train = _examples(essays), self.range_.to_unit(scores)
        held_out = (_examples(self._indices(dev.texts)), self.range_.to_unit(dev.scores)) if dev else None
        vectors = word_vectors.word_vectors(
            self.vectors, words, essays, self.embedding_size, self.random_state
        )
        seeds = np.random.SeedSequence(self.random_state).generate_state(self.networks).tolist()
        self.networks_ = [self._trained(vectors, train, held_out, seed) for seed in seeds]
        return self

    def predict(self, texts: Sequence[str]) -> NDArray[np.float64]:
        examples = _examples(self._indices(texts))
        return self.range_.to_scores(
            np.mean([training.predict(each, examples) for each in self.networks_], axis=0)
        )

    def state(self) -> State:
        networks = [
            {"weights": training.weights_of(each), "mean_log_length": each.mean_log_length}
            for each in self.networks_
        ]
        return {
            "vocabulary": np.array(list(self.vocabulary_), dtype=np.uint64),
            "range": asdict(self.range_),
            "longest": self.longest_,
            "networks": numbered(networks),
        }

    def restore(self, state: State) -> Self:
        self.vocabulary_ = {code: index for index, code in enumerate(state["vocabulary"].tolist())}
        self.range_, self.longest_ = UnitRange(**state["range"]), state["longest"]
        self.networks_ = []
        for stored in in_order(state["networks"]):
            network = self._untrained(stored["weights"]["words.weight"], stored["mean_log_length"])
            training.set_weights(network, stored["weights"])
            self.networks_.append(network)
        return self

    def _untrained(self, vectors: NDArray[np.float32], mean_log_length: float) -> MeanOverTime:
        return self._network(
            longest=self.longest_,
            vectors=torch.tensor(vectors),
            mean_log_length=mean_log_length,
            units=self.units,
            dropout=self.dropout,
            length_term=self.length_term,
        )

    def _trained(
        self, vectors: NDArray[np.float32], train: training.Labelled, dev: training.Labelled | None, seed: int
    ) -> MeanOverTime:
        torch.manual_seed(seed)
        device = pick_device(self.device)
        network = self._untrained(vectors, float(np.log(train[0].lengths).mean())).to(device)
        is_adam = self.optimiser == "adam"
        optimiser = (
            torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
            if is_adam
            else torch.optim.RMSprop(network.parameters(), self.learning_rate, alpha=0.9, eps=1e-6)
        )
        dtype = pick_dtype(self.precision, device)
        schedule = training.Schedule(
            self.epochs, self.batch_size, clip=10.0, decay=is_adam, dtype=dtype, seed=seed
        )
        training.train(network, optimiser, schedule, train, dev)
        return network

    def _network(self, longest: int, **parts: Any) -> MeanOverTime:
        return MeanOverTime(**parts)

    def _indices(self, texts: Sequence[str]) -> list[torch.Tensor]:
        """The vocabulary holds hashes, so that a saved model spells out no word of an essay."""
        indices = []
        for essays in Tokens().in_batches(texts):
            index = {word: self.vocabulary_.get(_hash(word), 0) for word in set(chain.from_iterable(essays))}
            indices += [torch.tensor([index[word] for word in essay] or [0]) for essay in essays]
        return indices


@settings
class SkipFlow(Lstm):
    """The LSTM, with features of coherence between its states (Tay et al. 2018).

    A neural tensor layer of `slices` slices compares states that are `width` words apart.
    """

    width: PositiveInt = 50
    slices: PositiveInt = 5

    def _network(self, longest: int, **parts: Any) -> MeanOverTime:
        return SkipFlowNetwork(
            width=self.width, slices=self.slices, pairs=math.ceil(longest / self.width), **parts
        )


def _examples(essays: list[torch.Tensor]) -> training.Examples:
    lengths = np.array([len(essay) for essay in essays])

    def inputs(rows: NDArray[np.int64]) -> Sequence[torch.Tensor]:
        tokens = pad_sequence([essays[row] for row in rows], batch_first=True)
        longest = tokens.shape[1]
        return pad(tokens, (0, padded_length(longest) - longest)), torch.from_numpy(lengths[rows])

    return training.Examples(inputs, lengths)
