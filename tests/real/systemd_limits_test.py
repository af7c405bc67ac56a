"""A scope's cgroup limits and measures cpus and memory."""

from typing import Any

from harness import wait_for
from systemd_case import SystemdCase

MIB = 1 << 20
SHOW_LIMITS = ("cd /sys/fs/cgroup$(grep -o '/quoin.*scope' /proc/self/cgroup); "
               "cat memory.max memory.swap.max cpu.max")
UNLIMITED = ["max", "max", "max 100000"]
TAKE_200_MIB = "dd if=/dev/zero of=/dev/null bs=200M count=1"


class Limits(SystemdCase):
    def use(self, name: str, key: str) -> Any:
        return (self.quoin.job(name)["use"] or {}).get(key) or 0

    def test_nothing_is_limited_by_default(self) -> None:
        self.serve()
        self.assertEqual(self.output_of("--cpus 0.5 --memory 64Mi", f"{SHOW_LIMITS}; {TAKE_200_MIB}")[:3],
                         UNLIMITED)

    def test_only_what_a_job_stated_is_enforced(self) -> None:
        self.serve("--set enforce_limits=on")
        self.assertEqual(self.output_of("--cpus 0.5 --memory 64Mi", SHOW_LIMITS),
                         [str(64 * MIB), "0", "50000 100000"])
        self.assertEqual(self.output_of("", SHOW_LIMITS), UNLIMITED)

    def test_a_job_killed_for_memory_is_told_so_and_its_neighbour_runs_on(self) -> None:
        self.serve_with_agent("--set enforce_limits=on")
        neighbour = self.start_saver("--name neighbour --node worker --memory 64Mi")
        for node, script in (("head", f"exec {TAKE_200_MIB}"), ("worker", f"{TAKE_200_MIB} || exit 1")):
            job = self.quoin.submit(f"--name {node} --node {node} --memory 64Mi", script)
            self.quoin.attempt("wait", job)
            self.assertEqual(self.quoin.job(node)["state"], "failed")
            self.assertIn("memory", self.quoin.job(node)["reason"])
        self.assertEqual(self.quoin.job("neighbour")["state"], "running")
        self.assertEqual(self.log(neighbour), ["started"])

    def test_a_job_killed_for_another_cause_is_not_told_so(self) -> None:
        self.serve("--set enforce_limits=on")
        self.quoin.run("wait", self.quoin.submit("--name killed --memory 64Mi", "kill -KILL $$"), status=137)
        self.assertNotIn("memory", self.quoin.job("killed")["reason"])

    def test_use_is_read_from_the_cgroup(self) -> None:
        self.serve()
        # No process holds a file in /dev/shm, so only the cgroup counts it.
        self.quoin.submit("--name busy", "head -c 100M /dev/zero >/dev/shm/data; while :; do /bin/true; done")
        wait_for("its memory", lambda: 100 * MIB <= self.use("busy", "memory_used") < 150 * MIB)
        wait_for("its cpus", lambda: 0.2 < self.use("busy", "cpus_used") <= 1.1)
