"""The last release's package, agents and running pods, with this build."""

from systemd_case import CARDS, NEW, OLD, SystemdCase

OLD_AGENT = """[Service]
ExecStart=
ExecStart=/opt/old/usr/bin/quoin agent --state /var/lib/quoin-agent $QUOIN_OPTIONS"""


class Upgrade(SystemdCase):
    def runs(self, unit: str, binary: str) -> bool:
        return self.machine.attempt(f"test /proc/{self.main_process(unit)}/exe -ef {binary}").returncode == 0

    def test_an_upgrade_leaves_jobs_running(self) -> None:
        self.need_release()
        self.install(OLD)
        self.serve_with_agent()
        ended = self.quoin.submit("--name ended", "echo before")
        self.quoin.run("wait", ended)
        jobs = {node: self.start_saver(f"--name {node} --node {node}") for node in ("head", "worker")}
        cancelled = self.start_saver("--node worker")
        waiting = self.quoin.submit("--node worker --gpus 2", "devices.sh")

        self.install(NEW)
        self.await_nodes("head", "worker")
        self.assertTrue(self.runs("quoin", "/usr/bin/quoin") and self.runs("quoin-agent", "/usr/bin/quoin"))
        self.assertEqual((self.quoin.job("ended")["state"], self.log(ended)), ("finished", ["before"]))
        self.quoin.run("cancel", cancelled)
        self.quoin.attempt("wait", cancelled)
        self.assertEqual(self.log(cancelled).count("heard"), 1)
        self.machine.run("touch /run/end")
        for name, job in jobs.items():
            self.quoin.run("wait", job, status=7)
            self.assertEqual((self.quoin.job(name)["attempts"], self.log(job)), (1, ["started"]))
        self.quoin.run("wait", waiting)
        self.assertEqual(self.log(waiting)[0].split(), ["0,1", *CARDS[1:], "nvidiactl"])

    def test_an_agent_of_the_release_works_with_this_server(self) -> None:
        self.need_release()
        self.write("/etc/systemd/system/quoin-agent.service.d/old.conf", OLD_AGENT)
        self.machine.run(f"dpkg-deb --extract {OLD} /opt/old; systemctl daemon-reload")
        self.serve_with_agent("--set enforce_limits=on")
        self.assertTrue(self.runs("quoin-agent", "/opt/old/usr/bin/quoin"))

        gang = self.quoin.submit("--pods 3 --memory 64Mi", "echo $QUOIN_POD of $QUOIN_PODS")
        self.quoin.run("wait", gang)
        self.assertEqual([self.log(gang, pod) for pod in range(3)], [["0 of 3"], ["1 of 3"], ["2 of 3"]])
        victim = self.start_saver("--name victim --node worker --gpus 2 --checkpoint 10m --priority -1")
        self.assertEqual(self.output_of("--node worker --gpus 2", "devices.sh")[0].split(),
                         ["0,1", *CARDS[1:], "nvidiactl"])
        self.machine.run("touch /run/end")
        self.quoin.run("wait", victim, status=7)
        self.assertEqual((self.quoin.job("victim")["attempts"], self.log(victim).count("heard")), (2, 1))
