"""With RemoveIPC on, logging out deletes a running job's shared memory, so the operator is warned."""

from systemd_case import SystemdCase


class Logind(SystemdCase):
    def warnings(self, remove_ipc: str) -> tuple[bool, bool]:
        """Whether `doctor` warns, and whether the log does."""
        self.write("/etc/systemd/logind.conf.d/ipc.conf", f"[Login]\nRemoveIPC={remove_ipc}")
        self.machine.run("systemctl restart systemd-logind")
        self.serve_with_agent()
        self.output_of("--node worker", "true")
        return (any(each["result"] == "warning" and "RemoveIPC" in str(each) for each in self.findings()),
                "RemoveIPC" in self.machine.run("journalctl --sync; journalctl -u quoin-agent"))

    def test_remove_ipc_is_warned_of(self) -> None:
        self.assertEqual(self.warnings("yes"), (True, True))

    def test_without_it_nothing_is_said(self) -> None:
        self.assertEqual(self.warnings("no"), (False, False))
