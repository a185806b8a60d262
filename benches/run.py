#!/usr/bin/env python3
"""Time playsim beside its peers, and print the table of docs/performance.md.

KUBESPRAY is a git checkout at the revision in benches/projects/kubespray/README.md. The peers are the `astl`
and `ansible-playbook` (2.18) on PATH, with ANSIBLE_COLLECTIONS_PATH set as that README says.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from shutil import which

import inputs

REPOSITORY = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mebibytes:.0f} MiB"


def measure(command: Command, folder: Path, runs: int = 5, statuses: Sequence[int] = (0, 1)) -> Cost:
    """The fastest of some runs."""
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1024))
        if process.returncode not in statuses:
            sys.exit(f"exit status {process.returncode}: {' '.join(map(str, command))}")
    return min(costs, key=lambda cost: cost.seconds)


def in_turns(first: Command, second: Command, folder: Path, statuses: Sequence[int] = (0, 1)) -> list[Cost]:
    """The fastest run of each. Taking turns spreads a noisy spell over both."""
    turns = [[measure(command, folder, 1, statuses) for command in (first, second)] for _ in range(12)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*turns, strict=True)]


def row(work: str, cost: Cost, against: str, ratio: float, target: str, holds: bool) -> None:
    print(f"| {work} | {cost} | {against} | {ratio:,.2f}x | {target} | {'yes' if holds else '**no**'} |", flush=True)


def at_most(work: str, cost: Cost, base: Cost, name: str, most: float) -> None:
    ratio = cost.seconds / base.seconds
    row(work, cost, f"{name}: {base}", ratio, f"at most {most}x", ratio <= most)


def against_recorder(work: str, cost: Cost, ansible: str | Path, scenario: Path, root: Path, least: int) -> None:
    real = measure(
        [sys.executable, REPOSITORY / "tools/record.py", "--statuses", ansible, scenario, root], root, 1, [0]
    )
    ratio = real.seconds / cost.seconds
    row(work, cost, f"real Ansible: {real.seconds:.0f} s", ratio, f"at least {least:,}x as fast", ratio >= least)


def kubespray(playsim: Path, root: Path, scratch: Path, with_recorder: bool) -> None:
    def command(verb: str, scenario: Path = inputs.KUBESPRAY / "scenario.yml") -> list[str | Path]:
        return [playsim, *verb.split(), "--scenario", scenario, "--root", root, "--ansible", "2.18"]

    run, linter = in_turns(command("run"), ["astl", "."], root, (0, 1, 2))
    ratio = linter.seconds / run.seconds
    row("kubespray", run, f"`astl`: {linter}", ratio, "2x as fast, under 64 MiB", ratio >= 2 and run.mebibytes < 64)
    if with_recorder:
        against_recorder(
            "kubespray", run, which("ansible-playbook") or "", inputs.KUBESPRAY / "scenario.yml", root, 1000
        )

    hosts = inputs.KUBESPRAY / "inventory/hosts.yml"
    listing = measure(["ansible-playbook", "--list-tasks", "-i", hosts, "cluster.yml"], root, 3, [0])
    at_most("kubespray", run, listing, "`--list-tasks`", 0.1)
    thousand = measure(command("run", inputs.cluster(1000, scratch / "1000")), root, 3)
    at_most("1,000 hosts", thousand, listing, "`--list-tasks` for 3", 1)
    fleet = measure(command("run", inputs.cluster(10_000, scratch / "10000")), root, 1)
    ratio = fleet.seconds / thousand.seconds
    row("10,000 hosts", fleet, "1,000 hosts", ratio, "at most 12x, 2 GiB", ratio <= 12 and fleet.mebibytes <= 2048)

    formats = [f"run --format {name}" for name in ("json", "trace", "sarif", "junit", "github", "markdown", "html")]
    verbs = ["why --task Install*", "vars --host node1.example.com", "graph", *formats]
    for verb, most in [*((verb, 1.5) for verb in verbs), ("diff --base HEAD", 2)]:
        cost, plain = in_turns(command(verb), command("run"), root)
        at_most(f"`{verb}`", cost, plain, "`run`", most)
    many: Command = [playsim, "test", inputs.scenarios(100, scratch / "many"), "--root", root, "--ansible", "2.18"]
    at_most("`test`, 100 scenarios", measure([*many, "--allow-read", inputs.KUBESPRAY], root, 2, [0]), run, "`run`", 40)


def growth(playsim: Path, scratch: Path) -> None:
    for what, make, size in inputs.GROWING:
        folders = [inputs.write(scratch / f"{what} {n}", {"hosts": "web[0:2]\n"} | make(n)) for n in (size, size * 10)]
        runs: list[Command] = [[playsim, "run", folder / "site.yml", "-i", folder / "hosts"] for folder in folders]
        small, large = in_turns(runs[0], runs[1], scratch, [0])
        ratio = max(large.seconds / small.seconds, large.mebibytes / small.mebibytes)
        row(f"{what}: {size * 10:,}", large, f"{size:,}: {small}", ratio, "at most 12x", ratio <= 12)


def kolla(playsim: Path, environment: Path) -> None:
    root, scenario = environment / "share/kolla-ansible", inputs.KUBESPRAY.with_name("kolla-ansible") / "scenario.yml"
    plugins: Command = ["--python-plugins", "--python", environment / "bin/python"]
    run = measure([playsim, "run", "--scenario", scenario, "--root", root, "--ansible", "2.21", *plugins], root, 3)
    against_recorder("kolla-ansible, with its plugins", run, environment / "bin/ansible-playbook", scenario, root, 50)


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kubespray", type=absolute, metavar="KUBESPRAY")
    parser.add_argument("--playsim", type=absolute, default=REPOSITORY / "target/release/playsim")
    parser.add_argument("--recorder", action="store_true", help="also time real Ansible on kubespray, for minutes")
    parser.add_argument("--kolla", type=absolute, help="a virtual environment with kolla-ansible, to time it likewise")
    options = parser.parse_args()

    print("| Work | playsim | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        kubespray(options.playsim, options.kubespray, Path(scratch), options.recorder)
        growth(options.playsim, Path(scratch))
    if options.kolla:
        kolla(options.playsim, options.kolla)


if __name__ == "__main__":
    main()
