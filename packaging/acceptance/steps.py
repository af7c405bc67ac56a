"""The steps. Each returns what it saw, or raises Failed or Skipped."""

from __future__ import annotations

import json
import platform
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any, Callable

from nvidia_smi import Card, Use, choose_card, list_cards, programs_on, read_use
from private_server import Job, Server
from transcript import Failed, Skipped, Transcript

TRAINING_STEPS = 200
# The two tools never read a card at the same moment, so the medians of a few samples need only be near.
SAMPLES_COMPARED = 6
MOST_SAMPLES = 24
SAMPLE_SECONDS = 0.5
SHARE_TOLERANCE = 0.25
MEBIBYTES_TOLERANCE = 512


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Failed(complaint)


def require_saved(job: Job) -> Any:
    """Waits until the job's first attempt has been stopped, and returns the report of its save."""
    job.wait_until_stopped()
    saves = job.reports("saved")
    require(saves, f"the job '{job.name}' was stopped, and did not save")
    return saves[0]


def median_use(samples: list[Use]) -> Use:
    shares = [one.share for one in samples if one.share is not None]
    sizes = [one.mebibytes for one in samples if one.mebibytes is not None]
    return Use(median(shares) if shares else None, median(sizes) if sizes else None)


def describe(use: Use) -> str:
    share = "?" if use.share is None else f"{use.share:.0%}"
    return f"{share} and {'?' if use.mebibytes is None else round(use.mebibytes)} MiB"


def agree(quoin: Use, signal: str, smi: Use, smi_when_idle: Use) -> bool:
    if not quoin.share or smi.share is None or quoin.share > smi.share + SHARE_TOLERANCE:
        return False
    # Finer signals, such as SM activity, rightly read lower than utilization.
    if signal.startswith("utilization") and quoin.share < smi.share - SHARE_TOLERANCE:
        return False
    if smi.mebibytes is None:
        return True
    least = smi.mebibytes - (smi_when_idle.mebibytes or 0) - MEBIBYTES_TOLERANCE  # Without a desktop's part.
    return quoin.mebibytes is not None and least <= quoin.mebibytes <= smi.mebibytes + MEBIBYTES_TOLERANCE


class Steps:
    _card: Card
    _server: Server

    def __init__(self, transcript: Transcript, quoin: str, gpu: str | None, cleanup: ExitStack) -> None:
        self._transcript = transcript
        self._quoin = quoin
        self._wanted_gpu = gpu
        self._cleanup = cleanup
        self._other_gpus: list[str] = []
        self._when_idle = Use(None, None)
        self._findings: list[Any] = []

    def in_order(self) -> list[tuple[str, str, Callable[[], str]]]:
        """Each step's name, the step that it needs, and the step."""
        return [
            ("machine", "", self.machine),
            ("doctor", "", self.doctor),
            ("probe", "machine", self.probe),
            ("training", "machine", self.training),
            ("measured use", "training", self.measured_use),
            ("share", "training", self.share),
            ("lending", "training", self.lending),
            ("preemption", "training", self.preemption),
        ]

    def machine(self) -> str:
        self._transcript.note(f"{platform.platform()}, Python {platform.python_version()}")
        version = self._transcript.run([self._quoin, "--version"]).strip()
        cards = list_cards(self._transcript)
        self._card = card = choose_card(self._transcript, cards, self._wanted_gpu)
        self._other_gpus = [other.uuid for other in cards if other != card]
        self._when_idle = read_use(self._transcript, card)
        return f"{version} on GPU {card.number}, {card.name}, with driver {card.driver}"

    def doctor(self) -> str:
        # Its own probe would take every idle card, and not only the chosen one.
        command = [self._quoin, "doctor", "--no-probe", "--json"]
        self._findings = json.loads(self._transcript.run(command, quiet=True, statuses=(0, 1)))["findings"]
        for finding in self._findings:
            self._transcript.note(json.dumps(finding))
        faults = [f"{one['check']}: {one['detail']}" for one in self._findings if one["result"] == "fault"]
        require(not faults, "; ".join(faults))
        warnings = sorted({one["check"] for one in self._findings if one["result"] == "warning"})
        return "no fault found" + (f", but it warns of: {', '.join(warnings)}" if warnings else "")

    def probe(self) -> str:
        began = time.monotonic()
        report = json.loads(self._transcript.run([self._quoin, "probe", "--gpu", self._card.uuid]))
        require(report["outcome"] == "passed", f"{report['outcome']}: {report['evidence']}")
        return f"{report['evidence']}; it took {time.monotonic() - began:.0f}s"

    def training(self) -> str:
        folder = tempfile.TemporaryDirectory(prefix="quoin-")
        self._cleanup.enter_context(folder)
        self._server = Server(self._transcript, self._quoin, Path(folder.name), self._other_gpus)
        self._cleanup.callback(self._server.stop)
        self._server.wait_until_ready()
        if users := self._server.other_users_of_cards():
            raise Failed(f"close the programs of {', '.join(users)} on the card, such as a browser")
        with self._server.trainer("training") as job:
            start = job.wait_for_report("started")
            require(start["gpu"] in (None, self._card.uuid), f"the job ran on {start['gpu']}")
            last = job.wait_for_report("trained", past_step=TRAINING_STEPS)
            first = job.reports("trained")[0]
            losses = f"from {first['loss']:.3g} to {last['loss']:.3g}"
            require(last["loss"] < first["loss"] / 2, f"the loss only went {losses}")
            job.finish()
        return f"{start['framework']} took the loss {losses} in {last['step']} steps"

    def measured_use(self) -> str:
        if self._when_idle.share is None:
            raise Skipped("nvidia-smi gives no utilization for this card")
        with self._server.trainer("measured") as job:
            job.wait_for_progress()
            job.wait_for_verdict("busy", "starved")
            ours: list[Use] = []
            theirs: list[Use] = []
            for _ in range(MOST_SAMPLES):
                use = job.use()
                size, signal = use.get("gpu_memory_used"), use.get("signal", "")
                ours.append(Use(use.get("gpus_used"), None if size is None else size / 2**20))
                theirs.append(read_use(self._transcript, self._card))
                self._transcript.note(f"Quoin: {describe(ours[-1])}; nvidia-smi: {describe(theirs[-1])}")
                quoin, smi = median_use(ours[-SAMPLES_COMPARED:]), median_use(theirs[-SAMPLES_COMPARED:])
                seen = f"Quoin reads {describe(quoin)} ({signal}), and nvidia-smi {describe(smi)}"
                if len(ours) >= SAMPLES_COMPARED and agree(quoin, signal, smi, self._when_idle):
                    return seen
                time.sleep(SAMPLE_SECONDS)
            raise Failed(seen)

    def share(self) -> str:
        self._skip_if_exclusive()
        with self._server.trainer("left", "--gpus", "0.5") as left:
            with self._server.trainer("right", "--gpus", "0.5") as right:
                for job in (left, right, left):
                    job.wait_for_progress()
                self._server.ask("jobs")
                left.finish()
                right.finish()
        return "two jobs trained at once, each on half of the card"

    def lending(self) -> str:
        self._skip_if_exclusive()
        if not any(one["check"] == "use by process" and one["result"] == "ok" for one in self._findings):
            raise Skipped("`quoin doctor` found no readings by process")
        if self._when_idle.mebibytes is None:
            raise Skipped("a card that shares the host's memory is never lent")
        # With a share, the guest would rightly stay beside an owner that does not fill the card.
        guest_flags = ("--gpus", "1", "--gpu-memory", "2Gi", "--checkpoint", "1m")
        with self._server.trainer("owner") as owner:
            # Quoin must first see it work, or its idle start would be lent, and taken back at once.
            owner.wait_for_progress()
            self._skip_unless_listed(owner)
            owner.wait_for_verdict("busy", "starved")
            owner.pause()
            owner.wait_for_verdict("idle")
            with self._server.trainer("guest", *guest_flags) as guest:
                guest.wait_for_progress()
                self._server.ask("jobs")
                require(guest.use().get("guest"), "the second job runs, but not as a guest")
                owner.wake()
                saved = require_saved(guest)
                owner.wait_for_progress()
            require(owner.view()["attempts"] == 1, "the owner was stopped")
            owner.finish()
        return f"a guest trained beside an idle owner, and saved step {saved['step']} when the owner woke"

    def preemption(self) -> str:
        with self._server.trainer("preempted", "--checkpoint", "1m") as job:
            job.wait_for_progress()
            with self._server.trainer("urgent", "--priority", "10") as urgent:
                saved = require_saved(job)
                urgent.wait_for_progress()
                urgent.finish()
            resumed = job.wait_for_report("started", attempt=2)
            require(resumed["step"] == saved["step"], f"step {saved['step']} resumed as {resumed['step']}")
            require(resumed["weights"] == saved["weights"], "it resumed with other weights than it saved")
            job.wait_for_progress(attempt=2)
            job.finish()
        return f"the job saved step {saved['step']}, gave way, and resumed there with the same weights"

    def _skip_unless_listed(self, job: Job) -> None:
        programs = programs_on(self._transcript, self._card)
        if any("nvidia-cuda-mps" in program for program in programs.values()):
            raise Skipped("a card is not lent while an MPS server is on it")
        if str(job.reports("started")[0]["pid"]) not in programs:
            raise Skipped("the driver does not know the job by its process id, as in a container")

    def _skip_if_exclusive(self) -> None:
        if self._card.compute_mode.lower().startswith("exclusive"):
            raise Skipped(f"the card's compute mode, {self._card.compute_mode}, admits one process")
