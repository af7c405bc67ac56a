"""The tests of the .deb share one virtual machine, with the stand-in NVML and an ordinary user, alice."""

import atexit
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import unittest
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import images
from harness import Quoin, wait_for
from virtual_machine import VirtualMachine

BUILD = Path(os.environ["QUOIN_BUILD"])
NEW, OLD = "/srv/new.deb", "/srv/old.deb"
CARDS = ["nvidia5", "nvidia7", "nvidia4"]  # The stand-in's, in PCI order.
URL = "http://127.0.0.1:7700"

SHOW_TROUBLE = "journalctl -n 60 -u 'quoin*'; quoin jobs --all; quoin nodes"
CLEAN_UP = """
systemctl disable --now quoin quoin-agent || true
systemctl kill --signal=KILL quoin.slice || true
systemctl stop quoin.slice
rm -rf /var/lib/quoin /var/lib/quoin-agent /run/end /dev/shm/* /etc/systemd/system/quoin*
systemctl daemon-reload
systemctl reset-failed
journalctl --rotate --vacuum-time=1us
"""


def check_needs() -> None:
    if os.geteuid() != 0:
        raise unittest.SkipTest("debootstrap needs root")
    if (platform.freedesktop_os_release()["ID"], platform.machine()) != ("debian", "x86_64"):
        raise unittest.SkipTest("the package must be built on Debian for amd64, which the machine runs")
    for program in ("debootstrap", "mke2fs", "qemu-system-x86_64"):
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not on the PATH")


def make_root(work: Path) -> Path:
    packages = {NEW: images.package(images.REPOSITORY, BUILD, work)}
    if released := images.released_package():
        packages[OLD] = released
    root = work / "root"
    images.run("cp", "--archive", "--link", images.debian_system(list(packages.values())), root)
    images.run("cp", "--recursive", "--no-target-directory", "--remove-destination",
               Path(__file__).parent / "guest", root)
    shutil.copy(BUILD / "stand-in/libnvidia-ml.so.1", root / "usr/lib")
    for name, package in packages.items():
        shutil.copy(package, f"{root}{name}")
    return root


@cache
def boot() -> VirtualMachine:
    os.umask(0o022)
    images.CACHE.mkdir(parents=True, exist_ok=True)
    work = Path(mkdtemp(prefix="machine-", dir=images.CACHE))  # Hard links cannot leave the cache's disk.
    atexit.register(shutil.rmtree, work)
    root = make_root(work)
    images.output_of("mke2fs", "-q", "-t", "ext4", "-d", root, work / "disk", "2G")
    machine = VirtualMachine(root, work / "disk", work / "console")
    atexit.register(machine.close)
    machine.await_boot()
    print(machine.run("useradd --create-home alice; systemctl --version | head -1"), file=sys.stderr)
    return machine


class InstalledQuoin(Quoin):
    """The machine's own `quoin`, as alice runs it."""

    def __init__(self, machine: VirtualMachine) -> None:
        self.machine = machine

    def attempt(self, *words: object) -> subprocess.CompletedProcess[str]:
        return self.machine.attempt("cd /home/alice; setpriv --reuid alice --regid alice --init-groups "
                                    f"timeout 240 quoin {shlex.join(map(str, words))}")


class SystemdCase(unittest.TestCase):
    """Each test starts with `package` installed, its services stopped, and no state."""

    package = NEW
    machine: VirtualMachine
    quoin: InstalledQuoin

    @classmethod
    def setUpClass(cls) -> None:
        check_needs()
        cls.machine = boot()
        cls.quoin = InstalledQuoin(cls.machine)

    def setUp(self) -> None:
        self.machine.run(CLEAN_UP)
        self.install(self.package)

    def run(self, result: Any = None) -> Any:
        before = len(result.failures + result.errors)
        super().run(result)
        if len(result.failures + result.errors) > before:
            with suppress(AssertionError, OSError):  # The machine itself may be what failed.
                print(self.machine.attempt(SHOW_TROUBLE).stdout, file=sys.stderr)
        return result

    def need_release(self) -> None:
        if self.machine.attempt(f"test -e {OLD}").returncode != 0:
            self.skipTest(f"git lacks the commit {images.RELEASE}, as in a shallow clone")

    def install(self, package: str) -> None:
        self.machine.run(f"[ /srv/installed -ef {package} ] || dpkg --force-confold --install {package}\n"
                         f"ln -sf {package} /srv/installed")

    def write(self, path: str, text: str) -> None:
        self.machine.run(f"mkdir -p {Path(path).parent}; printf '%s\\n' {shlex.quote(text)} >{path}")

    def set_options(self, unit: str, options: str) -> None:
        self.write(f"/etc/default/{unit}", f'QUOIN_OPTIONS="{options}"')

    def serve(self, options: str = "") -> None:
        self.set_options("quoin", options)
        self.machine.run("systemctl enable --now quoin")
        self.await_nodes("head")

    def serve_with_agent(self, options: str = "") -> None:
        """The node `head` has the first card, and `worker` the other two."""
        self.serve(f"--listen 127.0.0.1:7700 --silence 5m --exclude-gpus 1,2 {options}")
        token = self.machine.run("quoin invite").split()[-1]
        self.set_options("quoin-agent", f"--server {URL} --token {token} --name worker --exclude-gpus 0")
        self.machine.run("systemctl enable --now quoin-agent")
        self.await_nodes("head", "worker")
        self.set_options("quoin-agent", "")

    def await_nodes(self, *names: str) -> None:
        def ready() -> bool:
            statuses = self.machine.run("systemctl show --value --property ExecMainStatus quoin quoin-agent")
            assert set(statuses.split()) == {"0"}, f"the daemons ended with {statuses.split()}"
            nodes = json.loads(self.quoin.attempt("nodes", "--json").stdout or "[]")
            return set(names) <= {node["name"] for node in nodes if node["state"] == "ready"}
        wait_for(f"{names} to be ready", ready)

    def log(self, job: int, pod: int = 0) -> list[str]:
        return self.quoin.attempt("logs", job, "--pod", pod).stdout.splitlines()

    def await_log(self, job: int, lines: int = 1, pod: int = 0) -> list[str]:
        wait_for(f"{lines} lines from job {job}", lambda: len(self.log(job, pod)) >= lines)
        return self.log(job, pod)

    def output_of(self, flags: str, script: str) -> list[str]:
        job = self.quoin.submit(flags, script)
        self.quoin.run("wait", job)
        return self.log(job)

    def start_saver(self, flags: str, seconds: int = 0) -> int:
        job = self.quoin.submit(flags, f"saver.py {seconds}")
        self.assertEqual(self.await_log(job), ["started"])
        return job

    def findings(self) -> Any:
        doctor = self.machine.attempt("quoin doctor --json --no-probe --patience 3m")
        return json.loads(doctor.stdout)["findings"]

    def main_process(self, unit: str) -> str:
        return self.machine.run(f"systemctl show --value --property MainPID {unit}")
