"""A trainer with DataLoader workers saves when it is preempted, however it was started."""

import re

from harness import wait_for
from pytorch_case import EXAMPLE, PROGRAMS, PyTorchCase

ENDLESS = ("--steps", "1000000000")
FLAGS = "--name trainer --checkpoint 10m --grace 2m"


class Preemption(PyTorchCase):
    def setUp(self) -> None:
        super().setUp()
        self.enterContext(self.quoin.server("--emulate", "1x1"))
        self.checkpoint = self.work / "model.pt"

    def trainer(self, kind: str = "plain") -> str:
        return f"{PROGRAMS}/slow_trainer.py {kind} {self.checkpoint} {' '.join(ENDLESS)}"

    def await_training(self, job: int, attempt: int = 1) -> None:
        def trains() -> bool:
            assert self.quoin.job("trainer")["state"] in ("waiting", "running"), self.log(job)
            runs = self.log(job).split("starting at step")
            return len(runs) > attempt and "loss" in runs[attempt]
        wait_for(f"attempt {attempt} to train", trains)

    def preempted(self, flags: str, *command: str) -> str:
        """The log of a first attempt."""
        job = self.submit(f"{FLAGS} --no-requeue {flags}", *command)
        self.await_training(job)
        self.quoin.run("wait", self.submit("--priority 10", "true"))
        return self.log(job)

    def expect_save(self, *command: str) -> str:
        log = self.preempted("", *command)
        self.assertEqual((log.count("heard"), log.count("saved step")), (1, 1), log)
        self.assertTrue(self.checkpoint.exists())
        return log

    def test_ten_preemptions_lose_no_step(self) -> None:
        job = self.submit(FLAGS, "python", EXAMPLE, self.checkpoint, *ENDLESS)
        for attempt in range(1, 11):
            self.await_training(job, attempt)
            self.quoin.run("wait", self.submit("--priority 10", "true"))
        self.await_training(job, 11)
        self.quoin.run("cancel", job)
        self.quoin.attempt("wait", job)

        log = self.log(job)
        saves = re.findall(r"saved step (\d+)", log)
        self.assertEqual((self.quoin.job("trainer")["attempts"], len(saves)), (11, 11), log)
        self.assertEqual(re.findall(r"starting at step (\d+)", log), ["0", *saves[:-1]])
        self.assertEqual(re.findall(r"step (\d+): loss", log),
                         [str(step) for step in range(100, int(saves[-1]) + 1, 100)])
        # A batch that was skipped or repeated would change the weights.
        self.python(EXAMPLE, "undisturbed.pt", "--steps", saves[-1])
        self.assertEqual(self.python(PROGRAMS / "weights.py", self.checkpoint),
                         self.python(PROGRAMS / "weights.py", "undisturbed.pt"))

    def test_run_directly(self) -> None:
        self.expect_save("python", *self.trainer().split())

    def test_under_a_plain_shell(self) -> None:
        self.expect_save("sh", "-c", f"cd {self.work}; python {self.trainer()}; echo done")

    def test_under_a_plain_bash(self) -> None:
        self.expect_save("bash", "-c", f"cd {self.work}; python {self.trainer()}; echo done")

    def test_under_a_trap_that_forwards_and_waits(self) -> None:
        log = self.expect_save("sh", "-c", "trap 'echo trapped; kill $!; wait $!' TERM; "
                                           f"python {self.trainer()} & wait")
        self.assertEqual(log.count("trapped"), 1)

    def test_under_a_trap_that_does_not_forward(self) -> None:
        log = self.expect_save("sh", "-c", f"trap 'echo trapped' TERM; python {self.trainer()} & wait")
        self.assertEqual(log.count("trapped"), 1)

    def test_under_torchrun(self) -> None:
        self.expect_save("torchrun", *self.trainer("shielded").split())

    def test_under_torchrun_under_a_plain_shell(self) -> None:
        self.expect_save("sh", "-c", f"cd {self.work}; torchrun {self.trainer('shielded')}; echo done")

    def test_signal_all_reaches_the_workers_too(self) -> None:
        log = self.preempted("--signal-all", "python", *self.trainer().split())
        # The error depends on where the trainer was when they died.
        self.assertRegex(log, r"(?s)Traceback.*(dataloader|signal_handling)\.py")
        self.assertFalse(self.checkpoint.exists())

    def test_shielded_workers_let_a_trainer_that_crashes_exit(self) -> None:
        job = self.submit(FLAGS, "python", *self.trainer("broken").split())
        self.quoin.run("wait", job, status=1)
        self.assertIn("a bad sample", self.log(job))
