"""A release's labels and annotations mean what they did, and a shadow record that it began goes on.

The API server is a stand-in that lists fixed objects and keeps what is written. tests/kube has a real one.
"""

import json
import shutil
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from typing import Any, Iterator

import yaml

from harness import INPUTS, Quoin, expect_kept, read_json, read_rows, wait_for, write_json

CREATED, BOUND, ENDED = (f"2024-01-01T{hour}:00:00Z" for hour in ("08", "09", "11"))
STILL_RUNNING = "all-else"  # When the release stops recording.


def metadata_of(name: str, extra: Any) -> dict[str, Any]:
    return {"name": name, "uid": name, "resourceVersion": "1", "creationTimestamp": CREATED,
            "labels": extra.get("labels", {}), "annotations": extra.get("annotations", {})}


def node_of(name: str, extra: Any) -> Any:
    return {"metadata": metadata_of(name, extra), "spec": {}, "status": {
        "allocatable": {"nvidia.com/gpu": "8", "cpu": "64", "memory": "512Gi", "pods": "110"},
        "conditions": [{"type": "Ready", "status": "True"}, *extra.get("conditions", [])]}}


def waiting_pod(name: str, extra: Any) -> Any:
    container = {"name": "main", "resources": {"requests": {"nvidia.com/gpu": "1", "cpu": "2"}}}
    return {"metadata": metadata_of(name, extra) | {"namespace": "lab"},
            "spec": {"schedulerName": "quoin", "containers": [container]}, "status": {"phase": "Pending"}}


def pod_of_another_scheduler(name: str, extra: Any, ended: bool) -> Any:
    pod = waiting_pod(name, extra)
    pod["spec"] |= {"schedulerName": "default-scheduler", "nodeName": "plain"}
    pod["status"] = {"phase": "Succeeded" if ended else "Running",
                     "conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": BOUND}]}
    if ended:
        pod["status"]["containerStatuses"] = [{"state": {"terminated": {"finishedAt": ENDED}}}]
    return pod


@contextmanager
def kube(quoin: Quoin, release: Path, pods: list[Any], *flags: object) -> Iterator[list[tuple[str, Any]]]:
    """Runs `quoin kube` on the release's nodes and these pods. Gives the path and body of each write."""
    nodes = [node_of(*node) for node in described(release)["nodes"].items()]
    writes: list[tuple[str, Any]] = []
    over = Event()

    class ApiServer(BaseHTTPRequestHandler):
        def reply(self, status: int, body: Any) -> None:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if "watch=" in self.path:
                over.wait()
            elif "/namespaces/" in path:  # Its Lease or its ConfigMap.
                self.reply(404, {})
            else:
                items = {"/api/v1/nodes": nodes, "/api/v1/pods": pods}.get(path, [])
                self.reply(200, {"metadata": {"resourceVersion": "1"}, "items": items})

        def write(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            writes.append((self.path.partition("?")[0], body))
            self.reply(200, body)

        do_POST = do_PUT = do_PATCH = write

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), ApiServer, bind_and_activate=False) as server:
        server.request_queue_size = 128  # Every kind is listed at once.
        server.server_bind()
        server.server_activate()
        Thread(target=server.serve_forever, daemon=True).start()
        (quoin.work / "kubeconfig").write_text(json.dumps({
            "clusters": [{"name": "test", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test"}}], "current-context": "test"}))
        (quoin.work / "levels.yaml").write_text("levels: [{name: rack}]\n")
        with quoin.daemon("kube", "--kubeconfig", "kubeconfig", "--cluster", "levels.yaml", *flags):
            yield writes
        over.set()
        server.shutdown()


def described(release: Path) -> Any:
    return yaml.safe_load((release / "kubernetes.yaml").read_text())


def outcome_of(writes: list[tuple[str, Any]]) -> dict[str, Any]:
    """By name: the node that a pod was bound to or else the reason that it was given, and a node's taints."""
    outcome = {}
    for path, body in list(writes):
        *_, kind, name = path.split("/")
        if name == "binding":
            outcome[kind] = body["target"]["name"]
        elif name == "status":
            outcome.setdefault(kind, body["status"]["conditions"][0]["reason"])
        elif kind == "nodes":
            outcome[name] = ["{key}={value}:{effect}".format(**taint) for taint in body["spec"]["taints"]]
    return dict(sorted(outcome.items()))


def schedule(quoin: Quoin, release: Path) -> dict[str, Any]:
    pods = [waiting_pod(*pod) for pod in described(release)["pods"].items()]
    with kube(quoin, release, pods, "--taint") as writes:
        wait_for("a word on each pod and on the sick node", lambda: len(outcome_of(writes)) > len(pods))
    return outcome_of(writes)


def shadow(quoin: Quoin, release: Path, folder: Path, running: str = "") -> list[dict[str, str]]:
    pods = [pod_of_another_scheduler(name, extra, ended=name != running)
            for name, extra in described(release)["pods"].items()]
    progress = folder / "progress.json"
    before = progress.read_bytes() if progress.exists() else None
    with kube(quoin, release, pods, "--shadow", "--record", folder):
        wait_for("the record", lambda: (folder / "cluster.yaml").exists() and progress.read_bytes() != before)
    return sorted(read_rows(folder / "jobs.csv"), key=lambda row: row["id"])


def record(quoin: Quoin, release: Path) -> None:
    shutil.copy(INPUTS / "kubernetes.yaml", release)
    shadow(quoin, release, release / "shadow", running=STILL_RUNNING)
    write_json(release / "kubernetes.json",
               {"outcome": schedule(quoin, release), "jobs": shadow(quoin, release, quoin.work / "fresh")})


def check(quoin: Quoin, release: Path) -> None:
    released = read_json(release / "kubernetes.json")
    expect_kept(released["outcome"], schedule(quoin, release))
    expect_kept(released["jobs"], shadow(quoin, release, quoin.work / "fresh"))

    begun = shutil.copytree(release / "shadow", quoin.work / "begun")
    expect_kept(released["jobs"], shadow(quoin, release, begun))
    replayed = quoin.json("replay", begun / "jobs.csv", "--cluster", begun / "cluster.yaml")
    expect_kept(len(released["jobs"]), replayed["jobs"]["read"])
