"""Records what a release offered and stored, or holds a later binary to that.

Usage: main.py record BINARY FOLDER, through record.sh
       main.py check BINARY FOLDER SUBJECT
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable

import agents
import files
import kubernetes
import learned
import names
import state
from harness import Quoin

Step = Callable[[Quoin, Path], None]

# In the order of recording: what was learned is in the state folder.
SUBJECTS: dict[str, tuple[Step, Step]] = {
    "names": (names.record, names.check),
    "files": (files.record, files.check),
    "state": (state.record, state.check),
    "learned": (learned.record, learned.check),
    "agents": (agents.record, agents.check),
    "kubernetes": (kubernetes.record, kubernetes.check),
}


def run(step: Step, binary: Path, release: Path) -> None:
    with TemporaryDirectory(prefix="quoin-") as work:
        step(Quoin(binary, Path(work)), release)


def main() -> None:
    action, binary, release = sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve()
    if action == "record":
        release.mkdir()
        for record, _ in SUBJECTS.values():
            run(record, binary, release)
    else:
        _, check = SUBJECTS[sys.argv[4]]
        run(check, binary, release)


if __name__ == "__main__":
    main()
