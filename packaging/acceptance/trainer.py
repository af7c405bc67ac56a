"""The job that each step runs: `trainer.py FOLDER`.

It trains, saves in FOLDER when it gets SIGTERM, and resumes from there. It reports `started`, `trained` and
`saved` as lines of JSON. It idles while FOLDER has a file `pause`, and ends once it has `finish` or is gone.
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time
from pathlib import Path

from model import Model

REPORT_SECONDS = 0.5
PAUSE_SECONDS = 0.05


def train(folder: Path) -> int:
    signals: list[int] = []  # Only noted, because a save in the middle of a step would be torn.
    signal.signal(signal.SIGTERM, lambda number, _frame: signals.append(number))
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder)  # Or PyTorch leaves a folder in /tmp.
    checkpoint = folder / "checkpoint"
    model = Model(checkpoint if checkpoint.exists() else None)

    def report(event: str, **facts: object) -> None:
        attempt = int(os.environ["QUOIN_ATTEMPT"])
        print(json.dumps({"event": event, "attempt": attempt, "step": model.step, **facts}), flush=True)

    gpu, framework = model.gpu_uuid(), model.framework()
    report("started", weights=model.digest(), gpu=gpu, framework=framework, pid=os.getpid())
    next_report = 0.0
    while not signals:
        if (folder / "finish").exists() or not folder.exists():
            return 0
        if (folder / "pause").exists():
            time.sleep(PAUSE_SECONDS)
            continue
        loss = model.train_one_step()
        if time.monotonic() >= next_report:
            report("trained", loss=loss)
            next_report = time.monotonic() + REPORT_SECONDS

    draft = folder / "draft"
    model.save(draft)
    draft.replace(checkpoint)
    report("saved", weights=model.digest())
    return 128 + signal.SIGTERM


if __name__ == "__main__":
    sys.exit(train(Path(sys.argv[1])))
