"""Which device and which precision the network runs in."""

from typing import Literal, NamedTuple, get_args

import torch

from morphsum.errors import SettingsError

Precision = Literal["auto", "fp32", "bf16"]


class Hardware(NamedTuple):
    device: torch.device
    bf16: bool

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def __str__(self) -> str:
        return f"{self.device}, {'bf16' if self.bf16 else 'fp32'}"


def choose_hardware(device: str | torch.device = "auto", precision: Precision = "auto") -> Hardware:
    """By default CUDA if there is one, and bf16 where the hardware multiplies it natively."""
    if precision not in get_args(Precision):
        raise SettingsError(f"precision must be {' or '.join(get_args(Precision))}, not {precision!r}.")
    try:
        chosen = torch.device(
            ("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device
        )
        torch.empty(1, device=chosen)
    except (RuntimeError, AssertionError) as error:
        reason = str(error).partition("\n")[0]
        raise SettingsError(f"The device {device!r} cannot be used: {reason}. Pass --device cpu.") from error
    return Hardware(chosen, _has_bf16(chosen) if precision == "auto" else precision == "bf16")


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
