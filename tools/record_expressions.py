#!/usr/bin/env python3
"""Write what real Ansible gives for each expression into the tables of fixtures/expressions.

usage: PYTHON record_expressions.py TABLE...

PYTHON is that of the environment in which the version to record is installed. The results of other versions are kept.
An expression has a line to itself. Under it stands an indented `VERSION...: JSON` or `VERSION...: fails`.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from ansible import template
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader
from ansible.release import __version__

VERSION = ".".join(__version__.split(".")[:2])


def evaluate(expression: str) -> str:
    root = os.getcwd()
    text = "{% set r = " + expression + " %}{% if r is undefined %}{{ r.fail() }}{% endif %}>{{ r | to_json }}"
    trusted = getattr(template, "trust_as_template", str)(text)
    try:
        output = template.Templar(DataLoader(), variables={"ansible_search_path": [root]}).template(trusted)
    except Exception:  # noqa: BLE001 (any error fails the task)
        return "fails"
    return json.dumps(json.loads(output[1:]), ensure_ascii=False).replace(root, "$ROOT")


def record(table: Path) -> None:
    cases: list[tuple[str, dict[str, str]]] = []
    for line in table.read_text().splitlines():
        if line.startswith(" "):
            versions, result = line.split(": ", 1)
            cases[-1][1].update(dict.fromkeys(versions.split(), result))
        else:
            cases.append((line, {}))
    lines = []
    for expression, results in cases:
        lines.append(expression)
        if expression and not expression.startswith("#"):
            results[VERSION] = evaluate(expression)
        ordered = sorted(results, key=lambda version: [int(part) for part in version.split(".")])
        for result in dict.fromkeys(results[version] for version in ordered):
            lines.append(f"    {' '.join(version for version in ordered if results[version] == result)}: {result}")
    table.write_text("\n".join(lines) + "\n")


def main() -> None:
    tables = [Path(name).resolve() for name in sys.argv[1:]]
    if not tables or not all(table.is_file() for table in tables):
        sys.exit(__doc__)
    os.chdir(tables[0].parent / "project")
    getattr(loader, "init_plugin_loader", lambda: None)()
    for table in tables:
        record(table)


if __name__ == "__main__":
    main()
