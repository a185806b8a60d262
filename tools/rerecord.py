#!/usr/bin/env python3
"""Install the reference versions of Ansible from PyPI, and record the cases' traces again.

usage: rerecord.py [--environments DIR] [--ansible VERSION]... [FOLDER...]

Every expected/VERSION.jsonl under a FOLDER (by default, fixtures/) is written anew; `git diff` shows what changed.
With --ansible, every scenario.yml under a FOLDER is recorded for that version, whether or not it has been before.
Each version needs its own Python, on PATH or in pyenv.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
FILTER_LIBRARIES = ["netaddr", "jmespath", "passlib"]
# Each version's Python and packages.
REFERENCES = {
    "2.9": ("3.8", ["ansible==2.9.27", "jinja2<3", "markupsafe<2.1"]),
    "2.10": ("3.8", ["ansible-base~=2.10.0", "jinja2<3", "markupsafe<2.1"]),
    "2.11": ("3.8", ["ansible-core~=2.11.0", "jinja2<3", "markupsafe<2.1"]),
    "2.12": ("3.8", ["ansible-core~=2.12.0", "jinja2<3", "markupsafe<2.1"]),
    "2.13": ("3.11", ["ansible-core~=2.13.0"]),
    "2.14": ("3.11", ["ansible-core~=2.14.0"]),
    "2.15": ("3.11", ["ansible-core~=2.15.0"]),
    "2.16": ("3.12", ["ansible-core~=2.16.0"]),
    "2.17": ("3.12", ["ansible-core~=2.17.0"]),
    "2.18": ("3.12", ["ansible-core==2.18.19"]),
    "2.19": ("3.12", ["ansible-core~=2.19.0"]),
    "2.20": ("3.12", ["ansible-core~=2.20.0"]),
    "2.21": ("3.13", ["ansible-core==2.21.5", "bcrypt"]),
}
COLLECTIONS = "ansible==14.5.0"
NEWEST = "2.21"


def install(environments: Path, version: str) -> Path:
    """Returns the version's `bin` folder."""
    python, packages = REFERENCES[version]
    environment = environments / f"venv-{version}"
    if not (environment / "bin/ansible-playbook").exists():
        variables = {**os.environ, "PYENV_VERSION": python}
        subprocess.run([f"python{python}", "-m", "venv", environment], env=variables, check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *packages, *FILTER_LIBRARIES], check=True)
    return environment / "bin"


def install_collections(environments: Path) -> Path:
    folder = environments / "collections"
    if not folder.exists():
        pip = install(environments, NEWEST) / "pip"
        flags = ["--quiet", "--no-deps", "--no-compile"]
        subprocess.run([pip, "install", *flags, "--target", folder, COLLECTIONS], check=True)
    return folder


def needs_collections(trace: Path) -> bool:
    return trace.parent.parent.name.startswith("collection-")


def record(trace: Path, programs: Path, collections: Path | None) -> None:
    variables = {"PATH": os.environ["PATH"]}
    if collections and needs_collections(trace):
        variables["ANSIBLE_COLLECTIONS_PATH"] = str(collections)
    with tempfile.TemporaryDirectory() as scratch:  # the `password` lookup writes into the project
        case = shutil.copytree(trace.parent.parent, Path(scratch, "case"), symlinks=True)
        command = [Path(sys.executable), TOOLS / "record.py", programs / "ansible-playbook", case / "scenario.yml"]
        rows = subprocess.check_output(command, env=variables)
    trace.parent.mkdir(exist_ok=True)
    trace.write_bytes(rows)


def find_traces(folders: list[Path], versions: list[str]) -> list[Path]:
    if not versions:
        return [trace for folder in folders for trace in folder.glob("**/expected/*.jsonl")]
    cases = [scenario.parent for folder in folders for scenario in folder.glob("**/scenario.yml")]
    return [case / "expected" / f"{version}.jsonl" for case in cases for version in versions]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--environments", type=Path, default=TOOLS.parent / "target/reference")
    parser.add_argument("--ansible", action="append", default=[], choices=REFERENCES)
    parser.add_argument("folders", type=Path, nargs="*", default=[TOOLS.parent / "fixtures"])
    options = parser.parse_args()
    environments = options.environments.resolve()

    traces = find_traces([folder.resolve() for folder in options.folders], options.ansible)
    if not traces:
        sys.exit("no case found; a new one needs --ansible VERSION")
    programs = {version: install(environments, version) for version in {trace.stem for trace in traces}}
    collections = install_collections(environments) if any(map(needs_collections, traces)) else None
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda trace: record(trace, programs[trace.stem], collections), traces))
    print(f"recorded {len(traces)} traces")


if __name__ == "__main__":
    main()
