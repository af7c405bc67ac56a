"""A release's cluster files, traces and faults files, as written by people or by it, mean what they did."""

import shutil
from pathlib import Path

import yaml

from harness import INPUTS, Quoin, expect_kept, read_rows


def rewrite(quoin: Quoin, cluster: Path, trace: Path, faults: Path, out: Path) -> None:
    """Writes what it read. The schedule is fifo's, since the others may improve."""
    quoin.run("replay", trace, "--cluster", cluster, "--faults", faults, "--policy", "fifo",
              "--trace-out", out / "trace-out.csv", "--schedule", out / "schedule.csv")
    with quoin.server("--emulate", cluster):
        quoin.run("wait", quoin.submit("--queue teaching"))  # There is no history without a job.
        quoin.run("history", "--cluster-out", out / "cluster-out.yaml")
    shutil.rmtree(quoin.state)


def record(quoin: Quoin, release: Path) -> None:
    for name in ("cluster.yaml", "trace.csv", "faults.csv"):
        shutil.copy(INPUTS / name, release)
    rewrite(quoin, release / "cluster.yaml", release / "trace.csv", release / "faults.csv", release)


def check(quoin: Quoin, release: Path) -> None:
    for cluster, trace in (("cluster.yaml", "trace.csv"), ("cluster-out.yaml", "trace-out.csv")):
        rewrite(quoin, release / cluster, release / trace, release / "faults.csv", quoin.work)
        for table in ("trace-out.csv", "schedule.csv"):
            expect_kept(read_rows(release / table), read_rows(quoin.work / table))
        was, now = ((folder / "cluster-out.yaml").read_text() for folder in (release, quoin.work))
        expect_kept(yaml.safe_load(was), yaml.safe_load(now))
