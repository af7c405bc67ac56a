"""Runs commands within a time limit, and keeps a record that is safe to publish."""

from __future__ import annotations

import os
import re
import shlex
import socket
import subprocess
import time
from pathlib import Path
from typing import Callable, Sequence, TextIO, TypeVar

T = TypeVar("T")

SECRET_NAME = re.compile("TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH", re.IGNORECASE)
SHORTEST_SECRET = 8
POLL_SECONDS = 0.25


class Failed(Exception):
    """A step did not do what Quoin promises."""


class Skipped(Exception):
    """A step cannot be tried on this machine."""


def private_words() -> list[tuple[str, str]]:
    """Patterns, and what replaces each. The environment is never recorded, but a program may quote it."""
    words = [
        (re.escape(value), "<secret>")
        for name, value in sorted(os.environ.items(), key=lambda entry: -len(entry[1]))
        if SECRET_NAME.search(name) and len(value) >= SHORTEST_SECRET
    ]
    host = socket.gethostname()
    for word, mask in [(os.environ.get("HOME", ""), "~"), (host, "<host>"), (host.split(".")[0], "<host>")]:
        if len(word) > 1:
            words.append((rf"(?<!\w){re.escape(word)}(?!\w)", mask))
    return words


class Transcript:
    def __init__(self, file: TextIO, time_limit: float) -> None:
        self._file = file
        self._began = time.monotonic()
        self._time_limit = time_limit
        self._private = private_words()

    def note(self, text: str) -> None:
        for pattern, mask in self._private:
            text = re.sub(pattern, mask, text)
        for line in text.splitlines():
            print(f"{time.monotonic() - self._began:6.1f}  {line}", file=self._file, flush=True)

    def say(self, text: str) -> None:
        self.note(text)
        print(text, flush=True)

    def patience(self) -> float:
        """For one wait. It is a part of the whole limit, so that later steps still get their turn."""
        left = self._began + self._time_limit - time.monotonic()
        if left <= 0:
            raise Failed(f"the time limit of {self._time_limit:g}s has passed; --time-limit sets it")
        return min(left, self._time_limit / 4)

    def run(
        self, command: Sequence[str], *, quiet: bool = False, statuses: Sequence[int] = (0,), limit: float = 0
    ) -> str:
        """Returns its output. A quiet command is recorded only if it fails."""
        name = f"{Path(command[0]).name} {command[1]}"
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                start_new_session=True,  # Or a second Ctrl-C would end the commands that clean up.
                timeout=limit or max(self.patience(), 1),
            )
        except OSError as error:
            raise Failed(f"cannot run {command[0]}: {error.strerror}") from error
        except subprocess.TimeoutExpired as error:
            raise Failed(f"`{name}` did not end within {error.timeout:.0f}s") from error
        if not quiet or done.returncode not in statuses:
            self.note(f"$ {shlex.join(command)}\n{done.stdout}{done.stderr}")
        if done.returncode not in statuses:
            raise Failed(f"`{name}` exited with {done.returncode}: {last_line(done.stderr or done.stdout)}")
        return done.stdout

    def wait_for(self, what: str, look: Callable[[], T | None]) -> T:
        patience = self.patience()
        deadline = time.monotonic() + patience
        while not (found := look()):
            if time.monotonic() > deadline:
                raise Failed(f"waited {patience:.0f}s in vain for {what}")
            time.sleep(POLL_SECONDS)
        return found


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
