"""Runs the acceptance script against the real binary, on stand-ins for the driver, nvidia-smi and PyTorch."""

import os
import re
import signal
import tempfile
import time
import unittest
from pathlib import Path

from stand_in_machine import SECRET, Machine

ON_THE_SERVER = ["training", "measured use", "share", "lending", "preemption"]
STEPS = ["machine", "doctor", "probe", *ON_THE_SERVER]


class Acceptance(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.machine = Machine(Path(folder.name))
        self.addCleanup(self.machine.stop)

    def run_script(self, *flags: str, failed: list[str], skipped: list[str]) -> str:
        script = self.machine.start(*flags)
        output = script.communicate()[0]
        story = output + self.machine.transcript()
        outcomes = {**dict.fromkeys(failed, "FAILED"), **dict.fromkeys(skipped, "skipped")}
        expected = [(outcomes.get(step, "passed"), step) for step in STEPS]
        self.assertEqual(re.findall(r"^(\w+) +(\w+(?: use)?)  ", output, re.MULTILINE), expected, story)
        self.assertEqual(script.returncode, 1 if failed else 0, story)
        self.assertEqual(self.machine.leftovers(), [])
        return output

    def test_passes_on_a_sound_machine(self) -> None:
        output = self.run_script(failed=[], skipped=[])
        self.assertIn("on GPU 1", output)
        self.assertIn("Quoin reads 90% and 900 MiB (utilization), and nvidia-smi 90% and 900 MiB", output)

        transcript = self.machine.transcript()
        self.assertIn("a program prints <secret> from ~", transcript)
        self.assertIn("starts attempt 2", transcript)
        for private in (SECRET, self.machine.variables["HOME"], "someone"):
            self.assertNotIn(private, transcript)

    def test_fails_where_the_machine_is_broken(self) -> None:
        self.machine.variables |= {"STAND_IN_CUDA": "flip mma_bf16 mma 3", "STAND_IN_FORGETS": ""}
        self.machine.smi_says = {"utilization.gpu": 20, "compute_mode": "Exclusive_Process"}
        output = self.run_script(failed=["probe", "measured use", "preemption"], skipped=["share", "lending"])
        for evidence in ("wrong BF16 mma", "and nvidia-smi 20%", "resumed as 0"):
            self.assertIn(evidence, output)

    def test_skips_lending_under_mps(self) -> None:
        self.machine.lists_mps = True
        self.assertIn("while an MPS server", self.run_script(failed=[], skipped=["lending"]))

    def test_names_a_program_that_keeps_the_card(self) -> None:
        self.machine.other_processes = [f"process={os.getpid()}:100:0"]
        self.assertIn("close the programs", self.run_script(failed=["training"], skipped=ON_THE_SERVER[1:]))

    def test_fails_without_pytorch(self) -> None:
        (self.machine.scripts / "model.py").write_text("import absent_torch\n")
        output = self.run_script(failed=["training"], skipped=ON_THE_SERVER[1:])
        self.assertIn("No module named 'absent_torch'", output)

    def test_leaves_a_busy_card_alone(self) -> None:
        output = self.run_script("--gpu", "0", failed=["machine"], skipped=["probe", *ON_THE_SERVER])
        self.assertIn("GPU 0 is in use", output)

    def test_cleans_up_after_ctrl_c(self) -> None:
        script = self.machine.start()
        while not self.machine.trainers_seen():
            self.assertIsNone(script.poll())
            time.sleep(0.05)
        self.assertNotEqual(self.machine.leftovers(), [])
        os.killpg(script.pid, signal.SIGINT)
        self.assertIn("Interrupted", script.communicate()[0])
        self.assertEqual(script.returncode, 130)
        self.assertEqual(self.machine.leftovers(), [])


if __name__ == "__main__":
    unittest.main()
