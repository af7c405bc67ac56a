"""A `quoin serve` that only this script uses, and the trainers that it runs."""

from __future__ import annotations

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Iterator

from transcript import Failed, Transcript, last_line

GRACE_SECONDS = 20
CLEANUP_SECONDS = GRACE_SECONDS + 10
TRAINER = Path(__file__).resolve().with_name("trainer.py")


class Server:
    def __init__(self, transcript: Transcript, quoin: str, folder: Path, excluded: list[str]) -> None:
        self.transcript = transcript
        self.folder = folder
        self._quoin = quoin
        self._jobs: list[Job] = []
        self._socket = folder / "quoin.sock"
        self._log = folder / "server.log"
        command = [quoin, "serve", "--state", str(folder), "--set", "usage=lend", "--set", "lend_after=3s"]
        command += ["--exclude-gpus", ",".join(excluded)] if excluded else []
        transcript.note(f"$ {' '.join(command)}")
        with self._log.open("w") as log:
            # In a session of its own, so that after Ctrl-C it is still there to stop its jobs.
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    def wait_until_ready(self) -> None:
        def answers() -> bool:
            if self._process.poll() is not None:
                raise Failed(f"the server ended: {last_line(self._log.read_text(errors='replace'))}")
            return self._socket.exists() and bool(self.ask("nodes", quiet=True, statuses=range(256)))

        self.transcript.wait_for("the server to answer", answers)

    def other_users_of_cards(self) -> list[str]:
        """Those for whose programs Quoin withholds a card that it would otherwise hand out."""

        def once_read() -> Any:
            devices = json.loads(self.ask("nodes", "--json", quiet=True))[0]["devices"]
            offered = [card for card in devices if card["health"] != "skipped"]
            return offered if all(card["used"] is not None for card in offered) else None

        with suppress(Failed):  # A card with no sensors is never read.
            cards: Any = self.transcript.wait_for("Quoin to read the card", once_read)
            return sorted({user for card in cards for user in card["foreign_users"]})
        return []

    def ask(self, command: str, *words: str, **how: Any) -> str:
        return self.transcript.run([self._quoin, command, "--server", f"unix:{self._socket}", *words], **how)

    def end_job(self, job: Job) -> None:
        for word in ("cancel", "wait", "logs"):
            with suppress(Failed):
                self.ask(word, job.id, quiet=word != "logs", statuses=range(256), limit=CLEANUP_SECONDS)
        self._jobs.remove(job)

    def stop(self) -> None:
        for job in list(self._jobs):  # Ctrl-C may have come while one was being ended.
            self.end_job(job)
        self._process.terminate()
        try:
            self._process.wait(CLEANUP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self.transcript.note(f"== the server's log\n{self._log.read_text(errors='replace')}")

    @contextmanager
    def trainer(self, name: str, *flags: str) -> Iterator[Job]:
        """However the block ends, the job is gone after it, and its output is in the transcript."""
        folder = self.folder / f"job-{name}"
        folder.mkdir()
        # An owner that stated no cpus or memory would leave none for a guest.
        flags += ("--name", name, "--cpus", "0.5", "--memory", "1Gi", "--grace", str(GRACE_SECONDS))
        command = [sys.executable, "-B", str(TRAINER), str(folder)]
        job = Job(self, name, self.ask("submit", *flags, "--time-limit", "1h", "--", *command).strip())
        self._jobs.append(job)
        try:
            yield job
        except Failed:
            for words in (["why", job.id], ["nodes"]):
                with suppress(Failed):
                    self.ask(*words, limit=CLEANUP_SECONDS)
            raise
        finally:
            self.end_job(job)


class Job:
    """One trainer. Its source says what it reports, and how files steer it."""

    def __init__(self, server: Server, name: str, number: str) -> None:
        self.name = name
        self.id = number
        self._server = server
        self._folder = server.folder / f"job-{name}"

    def view(self) -> Any:
        jobs = json.loads(self._server.ask("jobs", "--json", quiet=True))
        return next(job for job in jobs if str(job["id"]) == self.id)

    def use(self) -> dict[str, Any]:
        return self.view()["use"] or {}

    def log(self) -> str:
        return self._server.ask("logs", self.id, quiet=True) if self.view()["attempts"] else ""

    def reports(self, event: str, attempt: int = 1) -> list[Any]:
        whole = [line for line in self.log().splitlines() if line.startswith('{"event"') and line[-1] == "}"]
        return [one for one in map(json.loads, whole) if (one["event"], one["attempt"]) == (event, attempt)]

    def wait_for_report(self, event: str, attempt: int = 1, past_step: int = -1) -> Any:
        def latest() -> Any:
            view = self.view()
            if found := [one for one in self.reports(event, attempt) if one["step"] > past_step]:
                return found[-1]
            if view["state"] not in ("waiting", "running"):
                raise Failed(f"the job '{self.name}' ended as {view['state']}: {last_line(self.log())}")
            if view["attempts"] > attempt:
                raise Failed(f"the job '{self.name}' was stopped, and the server's log says why")
            return None

        return self._server.transcript.wait_for(f"the job '{self.name}' to report '{event}'", latest)

    def wait_for_progress(self, attempt: int = 1) -> Any:
        """Returns the report of a step that it made after this call."""
        before = self.wait_for_report("trained", attempt)
        return self.wait_for_report("trained", attempt, past_step=before["step"])

    def wait_for_verdict(self, *verdicts: str) -> None:
        what = f"Quoin to measure the job '{self.name}' as {verdicts[0]}"
        self._server.transcript.wait_for(what, lambda: self.use().get("activity") in verdicts)

    def wait_until_stopped(self) -> None:
        def first_attempt_is_over() -> bool:
            view = self.view()
            return bool(view["attempts"] > 1 or view["state"] != "running")

        self._server.transcript.wait_for(f"the job '{self.name}' to be stopped", first_attempt_is_over)

    def pause(self) -> None:
        (self._folder / "pause").touch()

    def wake(self) -> None:
        (self._folder / "pause").unlink()

    def finish(self) -> None:
        (self._folder / "finish").touch()
        self._server.ask("wait", self.id)
