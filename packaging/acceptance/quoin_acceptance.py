#!/usr/bin/env -S python3 -B
"""Tries Quoin on one idle NVIDIA GPU, and writes a transcript for a bug report.

Run it with a Python that has PyTorch. It needs no root, and changes no setting of the card.
"""

from __future__ import annotations

import argparse
import os
import shutil
import signal
import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

from steps import Steps
from transcript import Failed, Skipped, Transcript

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="quoin-acceptance", description=__doc__)
    add = parser.add_argument
    add("--gpu", help="the card's number in nvidia-smi, or its UUID (default: the first that is idle)")
    add("--quoin", metavar="PROGRAM", help="the binary to try (default: the one installed with this script)")
    add("--transcript", metavar="FILE", type=Path, help="default: quoin-acceptance-TIME.txt, in this folder")
    add("--time-limit", metavar="SECONDS", type=float, default=300, help="for all the steps (default: 300)")
    return parser.parse_args()


def find_quoin(given: str | None) -> str:
    installed = str(Path(__file__).resolve().parent / "../../../bin/quoin")
    found = shutil.which(given) if given else shutil.which(installed) or shutil.which("quoin")
    if not found:
        raise OSError(f"cannot run {given or 'quoin'}: give its path with --quoin")
    return os.path.realpath(found)


def ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)


def interrupt(*_: object) -> None:
    ignore_stop_signals()
    raise KeyboardInterrupt


def run_steps(steps: Steps, transcript: Transcript) -> list[str]:
    """Returns the names of those that failed."""
    passed: list[str] = []
    failed: list[str] = []
    for name, needs, step in steps.in_order():
        transcript.note(f"== {name}")
        try:
            if needs and needs not in passed:
                raise Skipped(f"it needs the step '{needs}' to pass")
            outcome, detail = "passed", step()
            passed.append(name)
        except Skipped as reason:
            outcome, detail = "skipped", str(reason)
        except Exception as error:
            foreseen = isinstance(error, Failed)
            transcript.note("" if foreseen else traceback.format_exc())
            outcome, detail = "FAILED", str(error) if foreseen else repr(error)
            failed.append(name)
        transcript.say(f"{outcome:8} {name:13} {detail}")
    return failed


def main() -> int:
    arguments = parse_arguments()
    try:
        quoin = find_quoin(arguments.quoin)
        path = arguments.transcript or Path(time.strftime("quoin-acceptance-%Y%m%d-%H%M%S.txt"))
        file = path.open("w", encoding="utf-8")
    except OSError as error:
        print(f"quoin-acceptance: {error}", file=sys.stderr)
        return 2

    with file:
        transcript = Transcript(file, arguments.time_limit)
        for number in STOP_SIGNALS:
            signal.signal(number, interrupt)
        try:
            with ExitStack() as cleanup:
                failed = run_steps(Steps(transcript, quoin, arguments.gpu, cleanup), transcript)
                ignore_stop_signals()
            status, verdict = (1, f"Failed: {', '.join(failed)}") if failed else (0, "No step failed")
        except KeyboardInterrupt:
            status, verdict = 130, "Interrupted"
        transcript.note(verdict)
    print(f"{verdict}. The transcript is in {path}")
    return status


if __name__ == "__main__":
    sys.exit(main())
