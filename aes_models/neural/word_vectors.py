"""Pretrained word vectors to start a recurrent network from."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from aes_models.errors import ScorerError
from aes_models.neural import pretrained

FROM_ESSAYS = "essays"
_CONTEXT_WORDS = 4
_ESSAYS_AT_ONCE = 5_000


def word_vectors(
    source: str, words: Sequence[str], essays: Sequence[torch.Tensor], size: int, seed: int
) -> NDArray[np.float32]:
    """A vector per word, with components of variance about 1.

    `source` is "essays" (these, as indices into `words`), a GloVe or word2vec text file, or an encoder.
    """
    if source == FROM_ESSAYS:
        wide = _positive_pmi(essays, len(words))
    else:
        wide = _from_file(Path(source), words) if Path(source).is_file() else _from_encoder(source, words)
        wide = wide - wide.mean(axis=0)
    left, strengths, _ = randomized_svd(wide, min(size, *wide.shape), random_state=seed)
    vectors = np.zeros((len(words), size), dtype=np.float32)
    vectors[:, : len(strengths)] = left * np.sqrt(strengths)
    return vectors * np.sqrt(size, dtype=np.float32) / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def version(source: str) -> str:
    if source == FROM_ESSAYS:
        return ""
    return (
        str(zlib.crc32(Path(source).read_bytes())) if Path(source).is_file() else pretrained.revision(source)
    )


def _positive_pmi(essays: Sequence[torch.Tensor], n_words: int) -> sparse.coo_array:
    """Levy, Goldberg and Dagan (2015), with their smoothing of the context counts."""
    gaps = range(1, _CONTEXT_WORDS + 1)
    pairs = sparse.csr_array((n_words, n_words))
    for batch in gen_batches(len(essays), _ESSAYS_AT_ONCE):
        first = np.concatenate([essay.numpy()[:-gap] for essay in essays[batch] for gap in gaps])
        second = np.concatenate([essay.numpy()[gap:] for essay in essays[batch] for gap in gaps])
        pairs += sparse.csr_array((np.ones(len(first)), (first, second)), shape=pairs.shape)
    pairs = (pairs + pairs.T).tocoo()
    totals = pairs.sum(axis=1)
    context = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.maximum(np.log(pairs.data / (totals[pairs.row] * context[pairs.col])), 0)
    return pairs


def _from_encoder(name: str, words: Sequence[str]) -> NDArray[np.float32]:
    """The mean of the input embeddings of each word's pieces."""
    table = pretrained.load_encoder(name, layers=1).get_input_embeddings().weight.detach().numpy()
    pieces = pretrained.load_tokenizer(name)([f" {word}" for word in words], add_special_tokens=False)
    return np.array([table[ids or [0]].mean(axis=0) for ids in pieces["input_ids"]])


def _from_file(path: Path, words: Sequence[str]) -> NDArray[np.float32]:
    """Words that the file lacks get the mean vector."""
    wanted = set(words)
    try:
        with path.open(encoding="utf-8-sig") as lines:
            # word2vec's header line holds two numbers, and is no word's vector.
            found = {row[0]: row[1:] for line in lines if len(row := line.split()) > 2 and row[0] in wanted}
        known = np.array(list(found.values()), dtype=np.float32)
    except ValueError as error:
        raise ScorerError(f"{path} is not UTF-8 text with a word and its numbers on each line.") from error
    if not found:
        raise ScorerError(f"{path} has a vector for none of the essays' words. It needs lower-case words.")
    vectors, mean = dict(zip(found, known, strict=True)), known.mean(axis=0)
    return np.array([vectors.get(word, mean) for word in words])
