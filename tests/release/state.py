"""A state folder that a release wrote opens, says what it said, and its work goes on."""

import json
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from harness import ACCOUNT, INPUTS, Quoin, expect_kept, read_json, wait_for, without, write_json

# The server's clock never goes back. A store that was last written in 2100 therefore opens a moment after it
# was closed, whatever the date: no job has aged out of the history, and no time limit has passed.
YEAR_2100_MS = 4_102_444_800_000
# These change as the server starts.
INTERRUPTED = ("ended-unseen", "rebooted")


def query(quoin: Quoin, sql: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(quoin.state / "quoin.db")) as store, store:
        return store.execute(sql, values).fetchall()


def serve(quoin: Quoin, release: Path, *flags: str, leave_jobs: bool = False) -> AbstractContextManager[None]:
    return quoin.server("--emulate", release / "live.yaml", "--listen", "127.0.0.1:0", *flags,
                        leave_jobs=leave_jobs)


def submit_jobs(quoin: Quoin) -> None:
    for _ in range(3):
        train = "--name train --user ada --queue vision --pods 2 --gpus 2"
        quoin.run("wait", quoin.submit(train, "echo pod $QUOIN_POD; sleep 2"))
    quoin.run("wait", quoin.submit("--name broken --gpus 0.5 --retries 1", "echo naïve; exit 3"), status=3)
    quoin.run("cancel", quoin.submit("--name cancelled --hold"))
    held = quoin.submit("--name held --hold --node gpu2 --priority 3 --time-limit 1h", "echo at last")
    quoin.submit(f"--name dependent --after {held} --node gpu2")
    quoin.submit("--name array --hold --array 1-5:2%1 --node gpu2", "echo task $QUOIN_ARRAY_INDEX")

    quoin.submit("--name running --node gpu1 --gpus 2 --time-limit 1h", "echo begun; exec sleep 600")
    quoin.submit("--name ended-unseen --node gpu2",
                 f"until [ -e {quoin.work}/end ]; do sleep 0.1; done; exit 7")
    quoin.submit("--name rebooted --node gpu2", "[ $QUOIN_ATTEMPT = 2 ] || exec sleep 600")
    overdue = quoin.submit("--name overdue --node gpu1 --gpus 4")
    hold = "SELECT record ->> '$.job.hold' FROM jobs WHERE id = ?"
    wait_for("a backfill hold", lambda: query(quoin, hold, overdue)[0][0])


def pod_folder(quoin: Quoin, job: int) -> Path:
    return next((quoin.state / "pods").glob(f"{job}.*"))


def observe(quoin: Quoin) -> dict[str, Any]:
    """Without sentences, forecasts and measurements, which a later version may better."""
    jobs = [job for job in quoin.json("jobs") if job["name"] not in INTERRUPTED]
    return {
        "jobs": [without(job, "reason", "expected_start", "use") for job in jobs],
        "logs": [quoin.run("logs", job["id"]) for job in jobs if job["attempts"] > 0],
        "nodes": [{key: node[key] for key in ("name", "state", "reason")} for node in quoin.json("nodes")],
        "reservations": quoin.json("reservations"),
        "tokens": quoin.json("token", "list"),
    }


def record(quoin: Quoin, release: Path) -> None:
    shutil.copy(INPUTS / "live.yaml", release)
    with serve(quoin, release):
        pass
    query(quoin, "UPDATE clock SET last_commit_ms = ?", YEAR_2100_MS)
    with serve(quoin, release, "--set", "reserve_after=0", leave_jobs=True):
        quoin.run("drain", "gpu3", "--reason", "a fan rattles")
        quoin.run("reserve", *"--nodes gpu3 --from 2190-01-01T00:00Z --for 4h --queue vision".split())
        token = quoin.run("token", "create", "--role", "viewer", "--note", "for a test").strip()
        submit_jobs(quoin)
        seen = observe(quoin)
        ids = {name: quoin.job(name)["id"] for name in ("running", "ended-unseen")}
    (quoin.work / "end").touch()
    wait_for("a pod to end", (pod_folder(quoin, ids["ended-unseen"]) / "exit").exists)
    with tarfile.open(release / "state.tar.gz", "w:gz") as archive:
        archive.add(quoin.state, "state")
    write_json(release / "state.json", {"token": token, "ids": ids, **seen})
    with serve(quoin, release):  # Ends the jobs that still run.
        pass


def unpack(quoin: Quoin, release: Path) -> None:
    """As the folder of whoever runs the test, with logs that are too young to be swept away."""
    subprocess.run(["tar", "--touch", "--no-same-owner", "-xf", release / "state.tar.gz", "-C", quoin.work],
                   check=True)
    query(quoin, "UPDATE open_jobs SET launch = json_set(launch, '$.account', ?)", ACCOUNT)


def stand_in_for_supervisor(folder: Path) -> subprocess.Popen[bytes]:
    """A process that the pod's folder names as its supervisor, until its input is closed."""
    process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    identity = {"boot": Path("/proc/sys/kernel/random/boot_id").read_text().strip(), "pid": process.pid,
                "start_ticks": int(Path(f"/proc/{process.pid}/stat").read_text().split()[21])}
    (folder / "supervisor").write_text(json.dumps(read_json(folder / "supervisor") | identity))
    return process


def check_interrupted_jobs(quoin: Quoin) -> None:
    quoin.run("wait", quoin.job("ended-unseen")["id"], status=7)
    quoin.run("wait", quoin.job("rebooted")["id"])
    expect_kept([1, 2], [quoin.job(name)["attempts"] for name in INTERRUPTED])


def check_jobs_that_were_held(quoin: Quoin) -> None:
    held, array = quoin.job("held")["id"], quoin.job("array")["array"]
    quoin.run("release", held)
    quoin.run("wait", quoin.job("dependent")["id"])
    expect_kept("at last\n", quoin.run("logs", held))
    quoin.run("release", "--array", array)
    quoin.run("wait", "--array", array)
    tasks = [job["id"] for job in quoin.json("jobs") if job["array"] == array]
    expect_kept(["task 1\n", "task 3\n", "task 5\n"], [quoin.run("logs", task) for task in tasks])


def check(quoin: Quoin, release: Path) -> None:
    released = read_json(release / "state.json")
    unpack(quoin, release)
    running = pod_folder(quoin, released["ids"]["running"])
    exit_of_7 = (pod_folder(quoin, released["ids"]["ended-unseen"]) / "exit").read_bytes()
    supervisor = stand_in_for_supervisor(running)
    with serve(quoin, release):
        try:
            check_interrupted_jobs(quoin)
            expect_kept(without(released, "token", "ids"), observe(quoin))
            quoin.run("nodes", "--server", quoin.url(), "--token", released["token"])
            check_jobs_that_were_held(quoin)
        finally:
            (running / "exit").write_bytes(exit_of_7)
            supervisor.communicate()
        quoin.run("wait", released["ids"]["running"], status=7)
        quoin.run("wait", quoin.job("overdue")["id"])
