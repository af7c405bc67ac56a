"""Runs a binary as its users do, and compares what two binaries gave."""

import csv
import http.client
import json
import os
import pwd
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Iterator

INPUTS = Path(__file__).parent / "inputs"
ACCOUNT = pwd.getpwuid(os.geteuid()).pw_name
PATIENCE_SECONDS = 60


def wait_for(what: str, look: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.05)
    return found


def losses(released: Any, now: Any, path: str = "") -> Iterator[str]:
    """Where `now` differs, other than by having more keys."""
    if isinstance(released, dict) and isinstance(now, dict):
        for key, value in released.items():
            yield from losses(value, now[key], f"{path}.{key}") if key in now else [f"{path}.{key} is gone"]
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        for index, value in enumerate(released):
            yield from losses(value, now[index], f"{path}[{index}]")
    elif released != now:
        yield f"{path} was {released!r}, and is {now!r}"


def expect_kept(released: Any, now: Any) -> None:
    lost = list(losses(released, now))
    assert not lost, "\n".join(lost)


def keys_in(tree: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each key, after the path of the object that has it."""
    if isinstance(tree, list):
        for item in tree:
            yield from keys_in(item, f"{path}[]")
    elif isinstance(tree, dict):
        for key, value in tree.items():
            yield path, key
            yield from keys_in(value, f"{path}.{key}")


def without(tree: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in tree.items() if key not in keys}


def read_json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def write_json(file: Path, tree: dict[str, Any]) -> None:
    """With a line for each item of each list."""
    def spell(value: Any) -> str:
        if isinstance(value, list):
            return "[\n" + ",\n".join(f"  {json.dumps(item)}" for item in value) + "]"
        return json.dumps(value)

    file.write_text("{" + ",\n".join(f'"{key}": {spell(value)}' for key, value in tree.items()) + "}\n")


def read_rows(file: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(line for line in file.read_text().splitlines() if not line.startswith("#")))


class Quoin:
    """A binary, and an empty folder to work in. Clients reach the server of `state`."""

    def __init__(self, binary: Path, work: Path) -> None:
        self.binary = binary
        self.work = work
        self.state = work / "state"
        self.environment = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        self.environment |= {"PATH": "/usr/bin:/bin", "QUOIN_KERNEL_LOG": "", "QUOIN_CONFINE": "none"}
        self.environment["QUOIN_SERVER"] = f"unix:{self.state}/quoin.sock"

    def attempt(self, *words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.binary, *map(str, words)], cwd="/", env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                              timeout=PATIENCE_SECONDS)

    def run(self, *words: object, status: int = 0) -> str:
        result = self.attempt(*words)
        assert result.returncode == status, f"{words} exited with {result.returncode}: {result.stderr}"
        return result.stdout

    def json(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--json"))

    def submit(self, flags: str, script: str = "true") -> int:
        return int(self.run("submit", *flags.split(), "--", "sh", "-c", script))

    def job(self, name: str) -> Any:
        return next(job for job in self.json("jobs") if job["name"] == name)

    def gpus_used(self, name: str) -> Any:
        return (self.job(name)["use"] or {}).get("gpus_used")

    def get(self, path: str) -> str:
        connection = http.client.HTTPConnection("localhost")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.connect(str(self.state / "quoin.sock"))
            connection.request("GET", path)
            response = connection.getresponse()
            assert response.status == 200, f"{path} got {response.status}"
            return response.read().decode()

    def url(self) -> str:
        return (self.state / "url").read_text().strip()

    @contextmanager
    def daemon(self, *words: object) -> Iterator[None]:
        process = subprocess.Popen([self.binary, *map(str, words)], cwd=self.work, env=self.environment,
                                   stdin=subprocess.DEVNULL, stdout=sys.stderr)
        try:
            yield
        finally:
            process.terminate()
            try:
                status = process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()
        assert status == 0, f"{words} exited with {status}"

    @contextmanager
    def server(self, *flags: object, leave_jobs: bool = False) -> Iterator[None]:
        with self.daemon("serve", "--state", self.state, *flags):
            wait_for("the server", lambda: self.attempt("nodes").returncode == 0)
            try:
                yield
            finally:
                if not leave_jobs:
                    wait_for("the last jobs to end", self.cancel_all)

    def cancel_all(self) -> bool:
        """Whether there was nothing to cancel."""
        ids = [job["id"] for job in self.json("jobs") if job["state"] in ("waiting", "running")]
        if ids:
            self.attempt("cancel", *ids)
        return not ids
