"""An emulated machine without a network, which runs shell scripts as root."""

import socket
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

from harness import PATIENCE_SECONDS

KERNEL_OPTIONS = ("root=/dev/vda rw console=ttyS0 mitigations=off systemd.hostname=head "
                  "systemd.wants=test-shell.service systemd.mask=getty.target systemd.mask=timers.target")


class VirtualMachine:
    def __init__(self, root: Path, disk: Path, console: Path) -> None:
        self.console = console
        self.port, theirs = socket.socketpair()
        self.port.settimeout(PATIENCE_SECONDS)
        self.lines = self.port.makefile("rb")
        with theirs:
            self.qemu = subprocess.Popen([
                "qemu-system-x86_64", "-accel", "tcg", "-smp", "1", "-m", "1G", "-nodefaults", "-nic", "none",
                "-display", "none", "-kernel", root / "vmlinuz", "-initrd", root / "initrd.img",
                "-append", KERNEL_OPTIONS, "-drive", f"file={disk},format=raw,if=virtio,cache=unsafe",
                "-serial", f"file:{console}", "-chardev", f"socket,id=shell,fd={theirs.fileno()}",
                "-serial", "chardev:shell"], stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])

    def close(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.lines.close()
        self.port.close()

    def read_line(self) -> bytes:
        try:
            line = self.lines.readline()
        except OSError:
            line = b""
        assert line, f"the machine does not answer:\n{self.console.read_text(errors='replace')[-3000:]}"
        return line.strip()

    def await_boot(self) -> None:
        while not self.read_line().endswith(b"booted"):
            pass

    def send(self, script: str) -> None:
        self.port.sendall(b64encode(script.encode()) + b"\n")

    def attempt(self, script: str) -> subprocess.CompletedProcess[str]:
        self.send(script)
        status, output, errors = self.read_line().split(b",")
        return subprocess.CompletedProcess(script, int(status), b64decode(output).decode(errors="replace"),
                                           b64decode(errors).decode(errors="replace"))

    def run(self, script: str) -> str:
        result = self.attempt(script)
        assert result.returncode == 0, f"{script} exited with {result.returncode}: {result.stderr}"
        return result.stdout.strip()

    def reboot(self) -> None:
        self.send("systemctl reboot")
        self.await_boot()
