#!/usr/bin/python3 -u
"""A trainer in miniature. Told to stop, it takes SECONDS to save, and needs its worker meanwhile.

Usage: saver.py SECONDS. Otherwise it exits with 7 once /run/end exists.
"""

import os
import signal
import subprocess
import sys
import time

heard: list[int] = []


def hear(number: int, _frame: object) -> None:
    os.write(1, b"heard\n")
    heard.append(number)


worker = subprocess.Popen(["sleep", "infinity"])
signal.signal(signal.SIGTERM, hear)
print("started")
while not heard:
    if os.path.exists("/run/end"):
        sys.exit(7)
    time.sleep(0.5)
time.sleep(int(sys.argv[1]))
print("saved" if worker.poll() is None else "its worker died")
