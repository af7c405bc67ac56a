"""Every name that a release offered is still offered. Both lists come from the binaries as they run."""

import json
import re
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Iterator

import yaml

from harness import INPUTS, Quoin, keys_in, wait_for

Names = Iterator[tuple[str, str]]  # Each after its place, as ("flag of jobs", "--all").

UNLISTED_COMMANDS = ["completion", "manual"]
CLUSTER_SECTIONS = {
    "the top": "?: 1",
    "nodes": "nodes: [{?: 1}]",
    "gpu_watts": "nodes: [{names: a, gpu_watts: {?: 1}}]",
    "levels": "levels: [{?: 1}]",
    "shared_resources": "shared_resources: [{?: 1}]",
    "queues": "queues: [{?: 1}]",
    "policy": "policy: {?: 1}",
}
UNKNOWN = "qqqqqq"  # Like no name, so that its refusal lists them all.
REPLAY = (INPUTS / "trace.csv", "--cluster", INPUTS / "cluster.yaml")


def commands_and_flags(quoin: Quoin) -> Names:
    listed = re.findall(r"^  ([a-z][a-z-]*)  ", quoin.run("--help"), re.MULTILINE)
    for command in listed + UNLISTED_COMMANDS:
        yield "command", command
        for flags in re.findall(r"^ {2,10}(-[\w,-]+)", quoin.run(command, "--help"), re.MULTILINE):
            yield from ((f"flag of {command}", flag) for flag in flags.split(",") if flag)


def known_ones(quoin: Quoin, *words: object) -> list[str]:
    refusal = quoin.attempt(*words).stderr
    listed = re.search(r"the known ones are (.*)", refusal)
    assert listed, f"{words} lists no names: {refusal}"
    return listed[1].split(", ")


def keys_and_columns(quoin: Quoin) -> Names:
    file = quoin.work / "unknown.yaml"
    for section, text in CLUSTER_SECTIONS.items():
        file.write_text(text.replace("?", UNKNOWN))
        for key in known_ones(quoin, "replay", INPUTS / "trace.csv", "--cluster", file):
            yield f"cluster key in {section}", key
    for column in known_ones(quoin, "replay", *REPLAY, "--drop-column", UNKNOWN):
        yield "trace column", column


def simulation_output(quoin: Quoin) -> Names:
    tables = {name: quoin.work / f"{name}.csv" for name in ("schedule", "placements", "pods-out")}
    pack = (INPUTS / "pods.csv", "--cluster", "4x8", "--inflate", "1.3")
    for command, *words in (
        ("replay", *REPLAY, "--faults", INPUTS / "faults.csv", "--schedule", tables["schedule"]),
        ("compare", *REPLAY, "--price", "2"),
        ("pack", *pack, "--placements", tables["placements"], "--pods-out", tables["pods-out"]),
        ("generate", "--out", quoin.work / "generated", "--jobs", "10"),
    ):
        yield from keys_in(quoin.json(command, *words), f"json {command}")
    for name, file in tables.items():
        header = next(line for line in file.read_text().splitlines() if not line.startswith("#"))
        yield from ((f"column of --{name}", column) for column in header.split(","))


def doctor_output(quoin: Quoin) -> Names:
    """Its exit status depends on the machine."""
    yield from keys_in(json.loads(quoin.attempt("doctor", "--no-probe", "--json").stdout), "json doctor")


def pod_variables(quoin: Quoin) -> Names:
    job = quoin.submit("--gpus 0.5 --array 0-0", "env")
    quoin.run("wait", job)
    for name in re.findall(r"^(\w+)=", quoin.run("logs", job), re.MULTILINE):
        if name not in quoin.environment and name not in ("PWD", "OLDPWD", "SHLVL", "_"):
            yield "pod variable", name


def client_output(quoin: Quoin) -> Names:
    running = quoin.submit("--name busy --gpus 2", "echo 1 >$QUOIN_EMULATED_GPU; exec sleep 600")
    waiting = quoin.submit(f"--after {running}")
    ended = quoin.submit("--name quick")
    array = quoin.submit("--hold --array 0-1")
    wait_for("a reading", lambda: quoin.gpus_used("busy"))
    for command, arguments in (
        ("reserve", "--nodes gpu3 --from 2190-01-01 --for 1h"), ("reservations", ""), ("unreserve", "1"),
        ("token create", ""), ("token list", ""), ("invite", ""), ("drain", "gpu3"), ("resume", "gpu3"),
        ("jobs", ""), ("nodes", ""), ("queues", ""), ("top", ""), ("why", running), ("why", waiting),
        ("hold", waiting), ("hold --array", array), ("cancel --array", array), ("release", waiting),
        ("cancel", waiting), ("wait", ended),
    ):
        yield from keys_in(quoin.json(*f"{command} {arguments}".split()), f"json {command}")


def metrics(quoin: Quoin) -> Names:
    text = quoin.get("/metrics")
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", text, re.MULTILINE):
        yield f"metric {name}", f"({kind})"
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
        for label, value in re.findall(r'(\w+)="(.*?)"', labels):
            yield f"metric {name}", f"{label}={value}" if label in ("event", "cause") else label


def described_fields(tree: Any, root: Any, path: str) -> Names:
    """The properties of every schema in a part of an OpenAPI description."""
    if isinstance(tree, list):
        for item in tree:
            yield from described_fields(item, root, path)
    elif isinstance(tree, dict):
        for key, value in tree.items():
            if key == "$ref":
                _, _, kind, name = value.split("/")
                yield from described_fields(root["components"][kind][name], root, path)
            elif key == "properties":
                for name, schema in value.items():
                    yield path, name
                    yield from described_fields(schema, root, f"{path}.{name}")
            elif key == "enum":
                yield from ((path, f"={choice}") for choice in value)
            elif key == "in" and value == "query":
                yield path, tree["name"]
            elif key not in ("default", "example"):
                yield from described_fields(value, root, f"{path}[]" if key == "items" else path)


def routes(quoin: Quoin) -> Names:
    """As the server describes them. The OpenApi test calls each, and holds it to that description."""
    root = yaml.safe_load(quoin.get("/v1/openapi.yaml"))
    for path, item in root["paths"].items():
        for method in item.keys() - {"parameters"}:
            yield f"route {path}", method.upper()
            for part in ("parameters", "requestBody", "responses"):
                yield from described_fields(item[method].get(part), root, f"{method.upper()} {path} {part}")


def server_names(quoin: Quoin) -> Names:
    hook, events = quoin.work / "hook", quoin.work / "events"
    hook.write_text(f"#!/bin/sh\ncat >>'{events}'\n")
    hook.chmod(0o700)
    with quoin.server("--emulate", INPUTS / "live.yaml", "--listen", "127.0.0.1:0", "--hook", hook):
        yield from chain(pod_variables(quoin), client_output(quoin), metrics(quoin), routes(quoin))
    yield from keys_in(json.loads(events.read_text().splitlines()[0]), "json of a hook")


def survey(quoin: Quoin) -> set[tuple[str, str]]:
    parts = (commands_and_flags, keys_and_columns, simulation_output, doctor_output, server_names)
    return {name for part in parts for name in part(quoin)}


def record(quoin: Quoin, release: Path) -> None:
    with (release / "names.txt").open("w") as out:
        for place, names in groupby(sorted(survey(quoin)), lambda name: name[0]):
            print(f"{place}:", *(name for _, name in names), file=out)


def check(quoin: Quoin, release: Path) -> None:
    lines = [line.split(": ") for line in (release / "names.txt").read_text().splitlines()]
    gone = {(place, name) for place, names in lines for name in names.split()} - survey(quoin)
    assert not gone, "these are gone:\n" + "\n".join(f"{place}: {name}" for place, name in sorted(gone))
