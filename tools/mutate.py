#!/usr/bin/env python3
"""Check that a snapshot catches every change in behaviour, and nothing else. Exits 0 when it does.

It works on a temporary copy of TREE. A change to a condition or a variable counts if it alters what
`playsim run --format trace` says, apart from places and wording. Harmless edits are harmless by
construction, and all count. Each edit is made alone, and undone.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
# What takes the place of a line and the next one, or None if the rewrite does not apply there.
Rewrite = Callable[[str, str], str | None]

CONDITION = re.compile(r"( *when: )([\w(].*)\n")
LISTED_CONDITION = re.compile(r"( *- )([\w(].*)\n")
VARIABLE = re.compile(r"""(\w+): (true|false|\d+|"[^"\\]*"|[A-Za-z/][\w/.-]*)\n""")
PLAIN_TEXT = re.compile(r"( *(?:- )?\w+: )([A-Za-z/][\w/.|-]*(?: [\w/.|-]+)*)\n")
OPPOSITES = {" == ": " != ", " != ": " == ", " and ": " or ", " or ": " and ", " is defined": " is undefined"}
NOT_TEXT = {"true", "false", "yes", "no", "on", "off", "null"}


def indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def in_condition(change: Callable[[str], str | None]) -> Rewrite:
    """Applies `change` to a `when` on one line, or to the first entry of a list of them."""

    def rewrite(line: str, following: str) -> str | None:
        if (found := CONDITION.fullmatch(line)) and indent(following) <= indent(line):
            before, after = "", following
        elif line.strip() == "when:" and (found := LISTED_CONDITION.fullmatch(following)):
            before, after = line, ""
        else:
            return None
        changed = change(found[2])
        return changed and f"{before}{found[1]}{changed}\n{after}"

    return rewrite


def opposite_operator(condition: str) -> str | None:
    return next((condition.replace(old, new, 1) for old, new in OPPOSITES.items() if old in condition), None)


def other_value(line: str, following: str) -> str | None:
    if not (found := VARIABLE.fullmatch(line)):
        return None
    name, value = found.groups()
    if value in ("true", "false"):
        value = str(value == "false").lower()
    elif value.isdigit():
        value = str(int(value) + 1)
    else:
        value = f'{value[:-1]}x"' if value.endswith('"') else f"{value}x"
    return f"{name}: {value}\n{following}"


def before_entry(text: str) -> Rewrite:
    return lambda line, following: text + line + following if re.match(r"- name: |\w+:", line) else None


def quoted(line: str, following: str) -> str | None:
    found = PLAIN_TEXT.fullmatch(line)
    is_entry = line.startswith("- name: ") or indent(line) == 0
    if not found or not is_entry or found[2].lower() in NOT_TEXT or indent(following) > indent(line) + 2:
        return None
    return f"{found[1]}'{found[2]}'\n{following}"


def swapped(line: str, following: str) -> str | None:
    first, second = VARIABLE.fullmatch(line), VARIABLE.fullmatch(following)
    return following + line if first and second and first[1] != second[1] else None


@dataclass(frozen=True)
class Edit:
    kind: str
    path: Path
    line: int
    replacement: str

    @contextmanager
    def applied(self) -> Iterator[None]:
        original = self.path.read_text()
        lines = original.splitlines(keepends=True)
        lines[self.line - 1 : self.line + 1] = [self.replacement]
        self.path.write_text("".join(lines))
        try:
            yield
        finally:
            self.path.write_text(original)


def edits(kind: str, rewrite: Rewrite, files: list[Path], chance: random.Random) -> Iterator[Edit]:
    found = []
    for path in files:
        lines = path.read_text().splitlines(keepends=True)
        for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=False), 1):
            if replacement := rewrite(line, following):
                found.append(Edit(kind, path, number, replacement))
    chance.shuffle(found)
    return iter(found)


@dataclass(frozen=True)
class Project:
    playsim: Path
    root: Path
    scenario: Path

    def call(self, *arguments: str | Path) -> str:
        command = [self.playsim, *arguments, "--root", self.root, "--scenario", self.scenario]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False).stdout

    def trace(self) -> list[Row]:
        return [json.loads(line) for line in self.call("run", "--format", "trace").splitlines()]

    def snapshot_status(self, *flags: str) -> str:
        [test] = json.loads(self.call("test", "--format", "json", *flags))["tests"]
        return str((test["snapshot"] or {}).get("status"))


def behaviour(trace: list[Row]) -> list[Row]:
    return [{key: value for key, value in row.items() if key not in ("file", "line", "note")} for row in trace]


def files_in_use(root: Path, trace: list[Row]) -> tuple[list[Path], list[Path]]:
    """The task files that the run comes to, and the variable files of their roles."""
    tasks = sorted({root / row["file"] for row in trace if row.get("file")})
    tasks = [path for path in tasks if path.resolve().is_relative_to(root)]
    roles = {folder.parent for path in tasks for folder in path.parents if folder.name == "tasks"}
    variables = {path for role in roles for name in ("defaults", "vars") for path in (role / name).rglob("*.yml")}
    return tasks, sorted(path for path in variables if path.resolve().is_relative_to(root))


def sample(pools: list[Iterator[Edit]], wanted: int, counts: Callable[[], bool]) -> Iterator[Edit]:
    """Takes one edit that counts from each pool in turn. Each is in place while it is yielded."""
    while wanted and pools:
        pool = pools.pop(0)
        for edit in pool:
            with edit.applied():
                if counts():
                    yield edit
                    wanted -= 1
                    pools.append(pool)
                    break


def tally(project: Project, title: str, chosen: Iterator[Edit], status: str) -> int:
    """Prints the figures, and returns how many edits leave the snapshot with this status."""
    tried, right = Counter[str](), Counter[str]()
    for edit in chosen:
        tried[edit.kind] += 1
        if (actual := project.snapshot_status()) == status:
            right[edit.kind] += 1
        else:
            print(f"{actual}: {edit.kind} at {edit.path.relative_to(project.root)}:{edit.line}", flush=True)
    kinds = ", ".join(f"{kind} {right[kind]}/{count}" for kind, count in tried.items())
    print(f"{title}: {right.total()} of {tried.total()} ({kinds})", flush=True)
    return right.total()


def check(project: Project, options: argparse.Namespace) -> bool:
    if project.snapshot_status("--update") not in ("written", "matches"):
        sys.exit("the scenario gives no snapshot: see `playsim test`")
    trace, chance = project.trace(), random.Random(options.seed)
    tasks, variables = files_in_use(project.root, trace)
    original = behaviour(trace)

    def alters_trace() -> bool:
        # A playbook that no longer loads would be too easy to catch.
        changed = behaviour(project.trace())
        return len(changed) > 1 and changed != original

    changes = [
        edits("negated condition", in_condition(lambda condition: f"not ({condition})"), tasks, chance),
        edits("opposite operator", in_condition(opposite_operator), tasks, chance),
        edits("other value", other_value, variables, chance),
    ]
    harmless = [
        edits("comment", before_entry("# A remark.\n"), tasks + variables, chance),
        edits("blank lines", before_entry("\n\n\n"), tasks, chance),
        edits("quoting", quoted, tasks + variables, chance),
        edits("swapped lines", swapped, variables, chance),
    ]
    caught = tally(project, "changes caught", sample(changes, options.changes, alters_trace), "changed")
    passed = tally(project, "harmless edits passed", sample(harmless, options.harmless, lambda: True), "matches")
    return (caught, passed) == (options.changes, options.harmless)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("playsim", type=Path)
    parser.add_argument("tree", type=Path, help="the project's root")
    parser.add_argument("scenario", type=Path, help="a scenario without a matrix")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--changes", type=int, default=200)
    parser.add_argument("--harmless", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "tree"
        shutil.copytree(options.tree, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        for path in root.rglob("*"):
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | 0o200)
        root.chmod(0o700)
        return 0 if check(Project(options.playsim.resolve(), root, options.scenario.resolve()), options) else 1


if __name__ == "__main__":
    sys.exit(main())
