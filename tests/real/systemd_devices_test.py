"""Each pod has a scope, which keeps it from the devices of others."""

from typing import Any

from harness import wait_for
from systemd_case import CARDS, SystemdCase

STAY = "devices.sh; sleep infinity"
# In an unprivileged container, systemd starts a scope without its filter. This has the same effect.
NO_FILTER = "[Scope]\nDevicePolicy=auto\nDeviceAllow="


class Devices(SystemdCase):
    def cards_of(self, name: str) -> list[list[int]]:
        return [place["gpus"] for place in self.quoin.job(name)["places"]]

    def finding(self, check: str) -> Any:
        return next(finding for finding in self.findings() if finding["check"] == check)

    def test_a_pod_runs_as_its_user_in_a_scope_that_ends_with_it(self) -> None:
        self.serve()
        user, cgroup = self.output_of("", "setsid sleep infinity & id -un; cat /proc/self/cgroup")
        self.assertEqual(user, "alice")
        self.assertRegex(cgroup, r"^0::/quoin\.slice/quoin-[^/]+\.scope")
        wait_for("the scope to go", lambda: not self.machine.run("systemctl list-units -qa 'quoin-*.scope'"))
        self.assertEqual(self.machine.attempt("pgrep -u alice").stdout, "")

    def test_a_pod_opens_its_own_gpus_and_no_others(self) -> None:
        self.serve()
        self.assertEqual(self.output_of("--gpus 0 --cpus 0.1", "devices.sh"), ["none"])
        one, two = self.quoin.submit("--name one", STAY), self.quoin.submit("--name two --gpus 2", STAY)
        for job, name, numbers in ((one, "one", "0"), (two, "two", "0,1")):
            seen = self.await_log(job)[0].split()
            self.assertEqual(seen, [numbers, *(CARDS[card] for card in self.cards_of(name)[0]), "nvidiactl"])
        self.assertEqual(self.finding("systemd scopes")["result"], "ok")

    def test_pods_of_a_gang_on_one_node_open_each_others_gpus(self) -> None:
        self.serve()
        other = self.quoin.submit("--name other", STAY)
        seen = self.await_log(other)[0].split()
        self.assertEqual(seen, ["0", CARDS[self.cards_of("other")[0][0]], "nvidiactl"])
        gang = self.quoin.submit("--name gang --pods 2", STAY)
        lines = [self.await_log(gang, pod=pod)[0] for pod in range(2)]
        own = [cards[0] for cards in self.cards_of("gang")]
        shared = sorted(own)
        for line, card in zip(lines, own):
            self.assertEqual(line.split(),
                             [str(shared.index(card)), *(CARDS[at] for at in shared), "nvidiactl"])

    def test_more_devices_can_be_allowed(self) -> None:
        self.serve("--allow-device /dev/cxi0 --allow-device /dev/hfi1_0")
        self.assertEqual(self.output_of("--gpus 3", "devices.sh")[0].split(),
                         ["0,1,2", *CARDS, "nvidiactl", "cxi0", "hfi1_0"])

    def test_without_a_filter_pods_keep_the_real_numbers_and_doctor_warns(self) -> None:
        self.write("/etc/systemd/system/quoin-.scope.d/no-filter.conf", NO_FILTER)
        self.machine.run("systemctl daemon-reload")
        self.serve()
        for name in ("a", "b", "c"):
            number, *devices = self.await_log(self.quoin.submit(f"--name {name}", STAY))[0].split()
            self.assertEqual(devices[:3], CARDS)
            self.assertEqual([[int(number)]], self.cards_of(name))
        self.assertIn(self.finding("systemd scopes")["result"], ("warning", "fault"))
