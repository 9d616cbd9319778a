"""Where, and at what precision, networks run."""

from functools import partial
from typing import Literal

import torch

from aes_models.errors import ScorerError

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "float32", "bfloat16", "float16"]

_USUAL_ROWS = 192  # word pieces in a window; a hint, which any other number may follow


def pick_device(device: Device) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        return next(name for name, found in present.items() if found)
    if not present[device]:
        raise ScorerError(f"this machine has no {device} device. Set device to auto or cpu.")
    return device


def pick_dtype(precision: Precision, device: str) -> torch.dtype:
    """`auto` is 16 bits where the hardware computes with them natively: emulating them is slower than 32."""
    if precision != "auto":
        return getattr(torch, precision)
    if device == "cpu":
        return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    if device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float16


def padded_length(length: int) -> int:
    """The next multiple of 16: few distinct shapes let the matrix library reuse its compiled kernels."""
    return length + -length % 16


def pack_linear_layers(network: torch.nn.Module) -> None:
    """For a frozen network on an x86 CPU: lay its weights out for oneDNN once, and not in every product.

    In 32 bits this also replaces MKL, which is slow on AMD's processors. torch.compile calls the same.
    """
    weight, onednn = next(network.parameters()), torch.ops.mkldnn
    is_native = weight.dtype in (torch.float32, pick_dtype("auto", "cpu"))
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (weight.is_cpu and is_native and is_x86 and torch.backends.mkldnn.is_available()):
        return
    for layer in network.modules():
        if type(layer) is torch.nn.Linear:
            packed = onednn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
            layer.forward = partial(_packed_product, packed, layer.bias)  # type: ignore[method-assign]


def _packed_product(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
