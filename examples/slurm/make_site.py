"""Writes the synthetic Slurm site in this folder: random jobs, started by a small model of Slurm's backfill.

The model shares no code with Quoin, so a replay does not reproduce it exactly.
"""

import math
import random
from dataclasses import dataclass, field
from pathlib import Path

BEGIN = 1_767_571_200  # Monday 2026-01-05, UTC.
HOUR = 3600
DAYS = 14
PASS_EVERY = 30
NODES = {"a100": [f"gpu{n:02}" for n in range(1, 9)], "h100": [f"gpu{n:02}" for n in range(9, 17)]}
LABEL = "# Synthetic: written by make_site.py. No such site exists.\n"

Free = dict[str, int]


@dataclass
class Job:
    user: int
    partition: str
    gpus: int
    submit: int
    eligible: int
    elapsed: int
    limit: int
    start: int = 0
    nodes: list[str] = field(default_factory=list)


def draw_jobs(rng: random.Random) -> list[Job]:
    """Each user has a usual size and run time, and more jobs come on weekday afternoons."""
    sizes = [1] * 8 + [2] * 4 + [4] * 4 + [8] * 4 + [16, 16, 32, 32]
    usual_hours = [rng.choice([0.3, 1, 2, 5]) if gpus < 16 else 6 for gpus in sizes]
    activity = [(1.5 if user % 2 else 1) / math.sqrt(gpus) for user, gpus in enumerate(sizes)]
    jobs: list[Job] = []
    for minute in range(DAYS * 24 * 60):
        working = minute // 1440 % 7 < 5 and 9 <= minute // 60 % 24 < 19
        if rng.random() > (0.16 if working else 0.04):
            continue
        user = rng.choices(range(len(sizes)), activity)[0]
        limit = min(48, math.ceil(usual_hours[user] * rng.choice([3, 4, 8]))) * HOUR
        usual = usual_hours[user] * HOUR
        wanted = rng.randint(20, 300) if rng.random() < 0.1 else usual * rng.lognormvariate(0.3, 0.8)
        submit = BEGIN + minute * 60 + rng.randrange(60)
        held = rng.randrange(2 * HOUR) if rng.random() < 0.05 else 0
        partition = "h100" if user % 2 else "a100"
        jobs.append(Job(user, partition, sizes[user], submit, submit + held, min(int(wanted), limit), limit))
    return jobs


def best_fit(job: Job, free: Free) -> list[str]:
    count = math.ceil(job.gpus / 8)
    fitting = sorted((node for node in free if free[node] >= min(job.gpus, 8)), key=lambda node: free[node])
    return fitting[:count] if len(fitting) >= count else []


def change(free: Free, job: Job, sign: int) -> None:
    for node in job.nodes:
        free[node] += sign * min(job.gpus, 8)


def reserve(job: Job, free: Free, running: list[Job]) -> tuple[int, list[str]]:
    """When and where the job can start if every running job lasts until its limit."""
    later = dict(free)
    for other in sorted(running, key=lambda other: other.start + other.limit):
        change(later, other, +1)
        if nodes := best_fit(job, later):
            return other.start + other.limit, nodes
    raise ValueError("the job is larger than its partition")


def schedule(jobs: list[Job], nodes: list[str]) -> None:
    """Oldest first. A later job may pass the first blocked one if it does not delay it."""
    free = dict.fromkeys(nodes, 8)
    waiting = sorted(jobs, key=lambda job: job.eligible)
    running: list[Job] = []
    now = BEGIN
    while waiting:
        now += PASS_EVERY
        for job in [job for job in running if job.start + job.elapsed <= now]:
            running.remove(job)
            change(free, job, +1)
        due = 0
        kept: list[str] = []
        for job in [job for job in waiting if job.eligible <= now]:
            job.nodes = best_fit(job, {n: free[n] for n in nodes if n not in kept or now + job.limit <= due})
            if job.nodes:
                job.start = now
                waiting.remove(job)
                running.append(job)
                change(free, job, -1)
            elif not kept:
                due, kept = reserve(job, free, running)


def sacct_row(number: int, job: Job) -> str:
    tres = f"cpu={job.gpus * 8},gres/gpu={job.gpus},mem={job.gpus * 64000}M,node={len(job.nodes)}"
    numbers = ",".join(sorted(node.removeprefix("gpu") for node in job.nodes))
    owner = f"user{job.user + 1:02}|team{job.user % 3 + 1}|{job.partition}|normal"
    state = "TIMEOUT" if job.elapsed == job.limit else "COMPLETED"
    times = f"{job.submit}|{job.eligible}|{job.start}|{job.start + job.elapsed}|{job.elapsed}"
    days, hours = divmod(job.limit // HOUR, 24)
    limit = f"{days}-{hours:02}:00:00" if days else f"{hours:02}:00:00"
    nodes = job.nodes[0] if len(job.nodes) == 1 else f"gpu[{numbers}]"
    return f"{number}|{owner}|{state}|{times}|{limit}|{nodes}|{tres}|{tres}\n"


def main() -> None:
    jobs = draw_jobs(random.Random(1))
    for partition, nodes in NODES.items():
        schedule([job for job in jobs if job.partition == partition], nodes)
    folder = Path(__file__).parent
    header = "JobID|User|Account|Partition|QOS|State|Submit|Eligible|Start|End|ElapsedRaw|Timelimit|NodeList"
    rows = "".join(sacct_row(number, job) for number, job in enumerate(jobs, 1001))
    (folder / "sacct.txt").write_text(f"{LABEL}{header}|ReqTRES|AllocTRES\n{rows}")
    described = "".join(
        f"NodeName={node} CPUTot=64 Gres=gpu:{partition}:8 RealMemory=512000 Partitions={partition}\n"
        for partition, nodes in NODES.items()
        for node in nodes
    )
    (folder / "nodes.txt").write_text(LABEL + described)
    leaves = "".join(f"SwitchName=leaf{n + 1} Nodes=gpu[{4 * n + 1:02}-{4 * n + 4:02}]\n" for n in range(4))
    (folder / "topology.conf").write_text(f"{LABEL}{leaves}SwitchName=spine Switches=leaf[1-4]\n")


if __name__ == "__main__":
    main()
