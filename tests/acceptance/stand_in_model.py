"""Takes the place of the acceptance script's model.py. Each step tells the stand-in card that it works."""

import os
import time
from pathlib import Path


class Model:
    def __init__(self, checkpoint: Path | None) -> None:
        self.step = int(checkpoint.read_text()) if checkpoint and "STAND_IN_FORGETS" not in os.environ else 0
        print("a program prints", os.environ["WANDB_API_KEY"], "from", os.environ["HOME"], flush=True)

    def train_one_step(self) -> float:
        Path(os.environ["STAND_IN_WORK"], str(os.getpid())).write_text("")
        time.sleep(0.005)
        self.step += 1
        return 1 / self.step

    def save(self, path: Path) -> None:
        path.write_text(str(self.step))

    def digest(self) -> str:
        return str(self.step)

    def gpu_uuid(self) -> str:
        return os.environ["QUOIN_GPU_UUIDS"]

    def framework(self) -> str:
        return "A stand-in"
