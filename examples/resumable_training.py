"""A training loop that saves when Quoin preempts it, and resumes from its file at the very next batch.

    quoin submit --checkpoint 10m -- python examples/resumable_training.py model.pt
"""

import argparse
import os
import signal
import sys
import time
from pathlib import Path
from types import FrameType
from typing import Iterator

import torch
from torch.utils.data import DataLoader, TensorDataset

SAMPLES = 4096
BATCH_SIZE = 32
SAVE_EVERY_SECONDS = 600  # What --checkpoint promised: a crash loses no more.
REPORT_EVERY_STEPS = 100


class StopRequest:
    """Only notes the signal, because a save in the middle of a step would be torn."""

    def __init__(self) -> None:
        self.made = False
        signal.signal(signal.SIGTERM, self._note)

    def _note(self, _number: int, _frame: FrameType | None) -> None:
        self.made = True


def shield_worker(_worker: int) -> None:
    """torchrun signals a trainer's whole process group, and a worker that dies takes the trainer along.

    So the worker leaves that group. If it ignored the signal instead, a trainer that crashed could not exit.
    """
    os.setpgid(0, 0)


def batches(first_step: int, steps: int) -> Iterator[list[int]]:
    """A batch follows from its step alone. A loader reads ahead, so its own position is of no use."""
    epoch, skip = divmod(first_step, SAMPLES // BATCH_SIZE)
    step = first_step
    while step < steps:
        order = torch.randperm(SAMPLES, generator=torch.Generator().manual_seed(epoch))
        rest = order.view(-1, BATCH_SIZE)[skip:][:steps - step].tolist()
        yield from rest
        epoch, skip, step = epoch + 1, 0, step + len(rest)


def made_up_data() -> TensorDataset:
    inputs = torch.randn(SAMPLES, 64)
    return TensorDataset(inputs, inputs.sum(dim=1, keepdim=True) + torch.randn(SAMPLES, 1))


def save_atomically(state: dict[str, object], path: Path) -> None:
    """Keeps the last checkpoint whole, even if the grace runs out meanwhile."""
    draft = path.with_name(path.name + ".draft")
    with draft.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def train(checkpoint: Path, steps: int) -> int:
    stop = StopRequest()
    torch.manual_seed(0)
    data = made_up_data()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = torch.nn.Linear(64, 1).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        step = state["step"]
    print(f"starting at step {step}", flush=True)

    loader = DataLoader(data, batch_sampler=batches(step, steps), num_workers=2, worker_init_fn=shield_worker)
    last_save = time.monotonic()
    for inputs, targets in loader:
        loss = torch.nn.functional.mse_loss(model(inputs.to(device)), targets.to(device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        step += 1
        if step % REPORT_EVERY_STEPS == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)

        stopping = stop.made
        if stopping or step == steps or time.monotonic() - last_save >= SAVE_EVERY_SECONDS:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
            save_atomically(state, checkpoint)
            last_save = time.monotonic()
            print(f"saved step {step}", flush=True)
        if stopping:
            return 128 + signal.SIGTERM  # Quoin queues a preempted job again whatever its status.
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description="Train a small model, from CHECKPOINT if it exists.")
    parser.add_argument("checkpoint", metavar="CHECKPOINT", type=Path)
    parser.add_argument("--steps", type=int, default=100_000, help="the step at which training ends")
    options = parser.parse_args()
    return train(options.checkpoint, options.steps)


if __name__ == "__main__":
    sys.exit(main())
