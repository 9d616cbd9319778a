"""Essays a second on one core, by the default encoder's same layers and over the same windows.

pip install sentence-transformers onnx onnxruntime
python -m benchmarks.encoding training_set_rel3.tsv
"""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer
from torch.nn.utils.rnn import pad_sequence

from aes_models.bert_features import BertFeatures
from aes_models.neural import pretrained
from benchmarks.measuring import in_empty_folder, print_table, timed
from pipeline.data.corpus import load_corpus
from pipeline.data.settings import DataSettings

N_ESSAYS, BATCH = 96, 32
OURS = BertFeatures(device="cpu").representations()[-1]

# From texts to (essays, 2, layers, width), or to None where only the last layer's mean is on offer.
Encode = Callable[[Sequence[str]], NDArray[np.floating] | None]


class UpperLayers(torch.nn.Module):
    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.model = pretrained.load_encoder(OURS.encoder, OURS.layers, dtype)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        layers = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states[1:]
        return torch.stack(layers[len(layers) // 2 :], dim=1)


def windows_of(texts: Sequence[str]) -> list[list[torch.Tensor]]:
    return [pretrained.windows(OURS.encoder, text, OURS.window) for text in texts]


def loop(model: Callable[..., torch.Tensor], texts: Sequence[str], *, batch: int, by_length: bool = False):
    """Each batch is padded to its longest window."""
    essays = windows_of(texts)
    windows = [window for essay in essays for window in essay]
    order = sorted(range(len(windows)), key=lambda place: by_length * len(windows[place]))
    pad, states = pretrained.load_tokenizer(OURS.encoder).pad_token_id, {}
    for start in range(0, len(order), batch):
        places = order[start : start + batch]
        ids = pad_sequence([windows[place] for place in places], batch_first=True, padding_value=pad)
        for place, found in zip(places, model(ids, (ids != pad).long()), strict=True):
            states[place] = found[:, : len(windows[place])]
    in_order = (states[place] for place in range(len(windows)))
    joined = (torch.cat(list(islice(in_order, len(essay))), dim=1).float() for essay in essays)
    return np.array([torch.stack([each.mean(dim=1), each.amax(dim=1)]).numpy() for each in joined])


def sentence_transformers(dtype: torch.dtype, texts: Sequence[str]) -> Encode:
    options = {"config_kwargs": {"num_hidden_layers": OURS.layers}, "model_kwargs": {"dtype": dtype}}
    model = SentenceTransformer(OURS.encoder, device="cpu", **options)
    decode = pretrained.load_tokenizer(OURS.encoder).decode

    @cache
    def pieces(text: str) -> list[str]:
        return [decode(window[1:-1]) for window in windows_of([text])[0]]

    def encode(texts: Sequence[str]) -> None:
        model.encode([piece for text in texts for piece in pieces(text)], batch_size=BATCH)

    for text in texts:  # Cutting them is not its work.
        pieces(text)
    return encode


def onnx_runtime(file: str) -> Encode:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    return partial(
        loop,
        lambda ids, mask: torch.from_numpy(session.run(None, {"ids": ids.numpy(), "mask": mask.numpy()})[0]),
        batch=1,
    )


def contenders(texts: Sequence[str]) -> Iterator[tuple[str, Encode]]:
    """The first is the baseline, for speed and for the states."""
    plain, half = UpperLayers().eval(), UpperLayers(torch.bfloat16)
    yield "`transformers`, batches of 32", partial(loop, plain, batch=BATCH)
    yield "The same in bfloat16", partial(loop, half, batch=BATCH)
    yield "The same in bfloat16, in length buckets", partial(loop, half, batch=BATCH, by_length=True)
    yield "The same in bfloat16, a window at a time", partial(loop, half, batch=1)
    yield "`sentence-transformers`", sentence_transformers(torch.float32, texts)
    yield "The same in bfloat16", sentence_transformers(torch.bfloat16, texts)
    inputs = {"input_names": ["ids", "mask"], "dynamic_axes": {"ids": {1: "n"}, "mask": {1: "n"}}}
    example = pretrained.padded(OURS.encoder, windows_of(["Any text."])[0], OURS.window)
    torch.onnx.export(plain, example, "plain.onnx", dynamo=False, **inputs)
    quantize_dynamic("plain.onnx", "int8.onnx", op_types_to_quantize=["MatMul"], per_channel=True)
    yield "ONNX Runtime, a window at a time", onnx_runtime("plain.onnx")
    yield "The same in int8", onnx_runtime("int8.onnx")
    for dtype in (torch.float32, torch.bfloat16):
        yield f"`aes-irt`, {dtype}", lambda texts, dtype=dtype: np.array(replace(OURS, dtype=dtype).of(texts))


def rows(texts: list[str]) -> Iterator[list[str]]:
    baseline = None
    for name, encode in contenders(texts):
        encode(texts[:8])
        states, seconds = timed(partial(encode, texts))
        exact, slowest = baseline = baseline or (states, seconds)
        error = (
            "" if states is None else f"{np.sqrt(np.mean(((states - exact) / exact.std(axis=0)) ** 2)):.2f}"
        )
        gigaflops = operations(texts) / seconds / 1e9
        yield [name, f"{len(texts) / seconds:.1f}", f"{slowest / seconds:.1f}x", f"{gigaflops:.0f}", error]


def operations(texts: Sequence[str], width: int = 768) -> float:
    """Multiplications and additions in the layers' matrix products, padding aside."""
    lengths = np.array([len(window) for essay in windows_of(texts) for window in essay])
    return float(OURS.layers * (24 * width**2 * lengths + 4 * width * lengths**2).sum())


def peak(dtype: torch.dtype) -> float:
    """The best GFLOP/s of large square products."""
    squares = [torch.randn(size, size).to(dtype) for size in (1024, 2048, 4096)]
    return max(2 * len(x) ** 3 / timed(partial(torch.mm, x, x))[1] for x in squares * 3) / 1e9


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    warnings.simplefilter("ignore")
    essays = load_corpus(DataSettings(essays=Path(sys.argv[1])), seed=0).essays
    sample = essays["text"].sample(N_ESSAYS, random_state=1).tolist()
    with in_empty_folder():
        print_table(["How", "Essays a second", "Ratio", "GFLOP/s", "Error, in SDs over essays"], rows(sample))
    print(f"\nMatrix products in bfloat16 peak at {peak(torch.bfloat16):.0f} GFLOP/s.")
