"""The example, saving as slowly as a large model does, and saying when it hears the signal.

Usage: slow_trainer.py shielded|plain|broken ARGS
A plain one has no worker_init_fn, and a broken one's data raises.
"""

import os
import sys
import time
from pathlib import Path
from types import FrameType
from unittest.mock import patch

import resumable_training as example

SAVE_SECONDS = 3
save_at_once = example.save_atomically


class LoudStopRequest(example.StopRequest):
    def _note(self, number: int, frame: FrameType | None) -> None:
        os.write(1, b"heard\n")
        super()._note(number, frame)


def save_slowly(state: dict[str, object], path: Path) -> None:
    time.sleep(SAVE_SECONDS)
    save_at_once(state, path)


def main() -> int:
    kind = sys.argv.pop(1)
    patch.multiple(example, StopRequest=LoudStopRequest, save_atomically=save_slowly).start()
    if kind == "plain":
        patch.object(example, "shield_worker", None).start()
    if kind == "broken":
        patch("torch.utils.data.TensorDataset.__getitem__", side_effect=OSError("a bad sample")).start()
    return example.main()


if __name__ == "__main__":
    sys.exit(main())
