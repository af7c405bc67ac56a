"""A machine of two stand-in cards, with the acceptance script installed. Its trainers run on the second."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
SECRET = "0123-very-secret"
MEBIBYTES_EACH = 900


class Machine:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.smi_says: dict[str, object] = {}  # Of the second card, in place of the truth.
        self.other_processes: list[str] = []  # On the second card, as NVML's stand-in spells them.
        self.lists_mps = False
        self.scripts = root / "share/quoin/acceptance"
        build = Path(os.environ["QUOIN_BUILD"])
        for folder in ("bin", "work", "tmp", "home"):
            (root / folder).mkdir()
        shutil.copytree(HERE / "../../packaging/acceptance", self.scripts)
        shutil.copy(HERE / "stand_in_model.py", self.scripts / "model.py")
        (root / "bin/quoin").symlink_to(build / "quoin")
        (root / "bin/nvidia-smi").symlink_to(HERE / "stand_in_smi.py")
        (root / "bin/python3").symlink_to(sys.executable)
        self.variables = {
            "PATH": str(root / "bin"),
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "LD_LIBRARY_PATH": str(build / "stand-in"),
            "STAND_IN_NVML_SCRIPT": str(root / "nvml"),
            "STAND_IN_SMI": str(root / "smi"),
            "STAND_IN_WORK": str(root / "work"),
            "QUOIN_CONFINE": "none",
            "QUOIN_KERNEL_LOG": "",
            "QUOIN_SERVER": f"unix:{root}/another-server.sock",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={root}/no-bus",
            "WANDB_API_KEY": SECRET,
        }
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_publishing)

    def start(self, *flags: str) -> "subprocess.Popen[str]":
        self._publish()
        self._thread.start()
        script = str(self.scripts / "quoin_acceptance.py")
        return subprocess.Popen(
            [sys.executable, script, "--transcript", "transcript", *flags],
            cwd=self.root,
            env=self.variables,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def transcript(self) -> str:
        return (self.root / "transcript").read_text()

    def trainers_seen(self) -> list[Path]:
        return list((self.root / "work").iterdir())

    def leftovers(self) -> list[str]:
        """Temporary files, and the processes that have this machine's environment."""
        found = [str(path) for path in (self.root / "tmp").iterdir()]
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if self.variables["STAND_IN_WORK"].encode() in (process / "environ").read_bytes():
                    found.append((process / "cmdline").read_text())
            except OSError:
                continue
        return found

    def _keep_publishing(self) -> None:
        while not self._stopped.wait(0.1):
            self._publish()

    def _publish(self) -> None:
        alive = [path for path in self.trainers_seen() if Path("/proc", path.name).exists()]
        working = [path for path in alive if time.time() - path.stat().st_mtime < 1]
        percent, memory = 90 if working else 0, MEBIBYTES_EACH * len(alive)
        words = [f"GPU-1 utilization={percent} memory={memory}", *self.other_processes]
        for path in alive:
            part = percent // len(working) if path in working else 0
            words.append(f"process={path.name}:{MEBIBYTES_EACH}:{part}")
        self._replace("nvml", f"* cards=2 energy={time.monotonic_ns() // 10**6}\n{' '.join(words)}\n")

        idle: dict[str, object] = {"name": "NVIDIA A100-SXM4-40GB", "driver_version": "580.65.06"}
        idle.update({"compute_mode": "Default", "mig.mode.current": "[N/A]"})
        idle.update({"utilization.gpu": 0, "memory.used": 0})
        used = idle | {"utilization.gpu": percent, "memory.used": memory} | self.smi_says
        cards = [idle | {"index": 0, "uuid": "GPU-0"}, used | {"index": 1, "uuid": "GPU-1"}]
        apps = [{"gpu_uuid": "GPU-0", "pid": "1", "process_name": "/home/someone/private, with a comma"}]
        apps += [{"gpu_uuid": "GPU-1", "pid": path.name, "process_name": "python3"} for path in alive]
        if self.lists_mps:
            apps.append({"gpu_uuid": "GPU-1", "pid": "2", "process_name": "nvidia-cuda-mps-server"})
        self._replace("smi", json.dumps({"gpu": cards, "compute-apps": apps}))

    def _replace(self, name: str, text: str) -> None:
        (self.root / "draft").write_text(text)
        (self.root / "draft").replace(self.root / name)
