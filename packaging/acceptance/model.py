"""A small network in PyTorch, fed by a DataLoader's workers as real training is."""

from __future__ import annotations

import hashlib
import uuid
from pathlib import Path

import torch


class Model:
    DEVICE = "cuda"
    FEATURES = 64
    WIDTH = 2048
    BATCH = 4096

    def __init__(self, checkpoint: Path | None) -> None:
        if self.DEVICE == "cuda" and not torch.cuda.is_available():
            raise SystemExit(f"{self.framework()} finds no CUDA device; CUDA version: {torch.version.cuda}")
        layers = [torch.nn.Linear(self.FEATURES, self.WIDTH), torch.nn.GELU()]
        for _ in range(3):
            layers += [torch.nn.Linear(self.WIDTH, self.WIDTH), torch.nn.GELU()]
        self._network = torch.nn.Sequential(*layers, torch.nn.Linear(self.WIDTH, 1)).to(self.DEVICE)
        self._optimizer = torch.optim.AdamW(self._network.parameters(), lr=3e-4)
        self._in_bf16 = self.DEVICE != "cuda" or torch.cuda.get_device_capability()[0] >= 8
        self.step = 0
        if checkpoint:
            state = torch.load(checkpoint, map_location="cpu")
            self._network.load_state_dict(state["network"])
            self._optimizer.load_state_dict(state["optimizer"])
            self.step = state["step"]
        # The workers hand over only seeds, so that the card, and not the host, sets the pace.
        seeds = torch.utils.data.DataLoader(range(self.step, 2**31), batch_size=None, num_workers=2)
        self._seeds = iter(seeds)

    def train_one_step(self) -> float:
        generator = torch.Generator(self.DEVICE).manual_seed(next(self._seeds))
        inputs = torch.randn(self.BATCH, self.FEATURES, device=self.DEVICE, generator=generator)
        with torch.autocast(self.DEVICE, torch.bfloat16 if self._in_bf16 else None, enabled=self._in_bf16):
            outputs = self._network(inputs)
        loss = torch.nn.functional.mse_loss(outputs.float(), inputs.sum(dim=1, keepdim=True))
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        self.step += 1
        return float(loss.item())

    def save(self, path: Path) -> None:
        state = {"network": self._network.state_dict(), "optimizer": self._optimizer.state_dict()}
        torch.save({**state, "step": self.step}, path)

    def digest(self) -> str:
        """Of the weights' bits, which are added as integers so that the order does not matter."""
        sums = [weights.detach().view(torch.int32).sum().item() for weights in self._network.parameters()]
        return hashlib.sha256(repr(sums).encode()).hexdigest()[:16]

    def gpu_uuid(self) -> str | None:
        try:
            return f"GPU-{uuid.UUID(str(torch.cuda.get_device_properties(0).uuid))}"
        except (AttributeError, TypeError, ValueError):  # Older versions lack it, or print its raw bytes.
            return None

    def framework(self) -> str:
        return f"PyTorch {torch.__version__}"
