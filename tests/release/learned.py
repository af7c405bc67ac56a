"""What a release learned is loaded. A section that cannot be is skipped in silence, so nothing else tells."""

import math
import shutil
import struct
from pathlib import Path
from typing import Any

from harness import Quoin, expect_kept, read_json, write_json
from state import query, serve, unpack

LENGTH = struct.Struct("<Q")
CHECKSUM_BYTES = 8


def section_sizes(quoin: Quoin) -> dict[str, int]:
    rest, sizes = query(quoin, "SELECT snapshot FROM learned")[0][0], {}
    while rest:
        name_end = LENGTH.size + LENGTH.unpack_from(rest)[0]
        sizes[rest[LENGTH.size:name_end].decode()] = size = LENGTH.unpack_from(rest, name_end)[0]
        rest = rest[name_end + LENGTH.size + size + CHECKSUM_BYTES:]
    return sizes


def recall(quoin: Quoin, release: Path, forget: bool = False) -> dict[str, Any]:
    """Opens the folder with no jobs in it to learn from, and sees what the server knows and then stores."""
    unpack(quoin, release)
    shutil.rmtree(quoin.state / "pods")
    for table in ["open_jobs", "jobs"] + ["learned"] * forget:
        query(quoin, f"DELETE FROM {table}")
    with serve(quoin, release):
        queues = {queue["name"]: queue for queue in quoin.json("queues")["queues"]}
    sizes = section_sizes(quoin)
    with serve(quoin, release):
        job = quoin.submit("--name train --user ada --queue vision --pods 2 --gpus 2 --hold")
        forecast = quoin.json("why", job)["run_time_p50"]
    shutil.rmtree(quoin.state)
    return {"section_sizes": sizes, "run_time": forecast, "gpu_hours": queues["vision"]["gpu_hours_received"]}


def record(quoin: Quoin, release: Path) -> None:
    write_json(release / "learned.json", recall(quoin, release))


def check(quoin: Quoin, release: Path) -> None:
    released = read_json(release / "learned.json")
    known, forgotten = recall(quoin, release), recall(quoin, release, forget=True)
    expect_kept(released["section_sizes"], known["section_sizes"])
    for name, size in known["section_sizes"].items():
        # No live driver measures a named resource yet, so a real folder has no appetites.
        if name in released["section_sizes"] and not name.startswith("appetites"):
            assert size > forgotten["section_sizes"][name], f"'{name}' holds no more than if it were lost"
    for figure in ("run_time", "gpu_hours"):
        was, now, lost = released[figure], known[figure], forgotten[figure] or 0
        assert math.isclose(now, was, rel_tol=0.25), f"{figure} was {was}, and is {now}"
        assert not math.isclose(lost, was, rel_tol=0.25), f"{figure} is {lost} with nothing learned"
