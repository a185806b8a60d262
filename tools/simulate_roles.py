#!/usr/bin/env python3
"""Simulate every role of every collection in a folder on one host, and list each crash and load error.

COLLECTIONS holds `ansible_collections`, as after `pip install --no-deps --target COLLECTIONS ansible`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def faults(playsim: Path, collections: Path, role: str) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "site.yml").write_text(f"- hosts: all\n  roles: [{role}]\n")
        run = subprocess.run(
            [playsim, "run", "site.yml", "-i", "host,", "--keep-going", "--format", "json"],
            cwd=scratch,
            env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(collections)},
            capture_output=True,
            text=True,
            check=False,
        )
    if run.returncode not in (0, 1):
        return [f"exit status {run.returncode}: {run.stderr.strip()}"]
    findings = json.loads(run.stdout)["findings"]
    return [finding["message"] for finding in findings if finding["rule"] == "load-error"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("playsim", type=Path, metavar="PLAYSIM")
    parser.add_argument("collections", type=Path, metavar="COLLECTIONS")
    options = parser.parse_args()
    clean: Counter[bool] = Counter()
    for tasks in sorted(options.collections.glob("ansible_collections/*/*/roles/*/tasks")):
        namespace, collection, _, name = tasks.parts[-5:-1]
        role = f"{namespace}.{collection}.{name}"
        found = faults(options.playsim.resolve(), options.collections.resolve(), role)
        clean[not found] += 1
        for fault in found:
            print(f"{role}: {fault}")
    print(f"{clean[True]}/{clean.total()} roles without a crash or a load error")
    sys.exit(0 if clean[True] and not clean[False] else 1)


if __name__ == "__main__":
    main()
