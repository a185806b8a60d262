#!/usr/bin/env python3
"""Write random small projects that exercise control flow and variable precedence, to be recorded and compared.

usage: generate_playbooks.py [--seed N] [--count N] FOLDER

Each case is FOLDER/SEED and depends on its seed alone. With an odd seed no task fails, so that --blind takes the case.
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

HOSTS = ["a", "b", "c"]
INVENTORY = "[web]\na\nb\n[db]\nb\nc\n"
NAMES = ["x", "y"]
TAGS = ["red", "blue", "red", "blue", "always", "never"]
ROLES = ["base", "middle", "top"]
HANDLERS = ["first", "second", "third"]
SECTIONS = ("block", "rescue", "always", "pre_tasks", "tasks", "post_tasks", "handlers")
SHOWN = "{{ x | default('-') }} {{ y | default('-') }} {{ item | default('-') }}"
# Without `creates` a real command always changes, and the stubs below would be impossible.
WORK = "work creates=/done"
MAGIC = [
    "{{ ansible_play_hosts }} {{ ansible_play_batch }} .",
    "{{ role_name | default('-') }} {{ ansible_play_role_names | sort }}",
    "{{ hostvars.a.x | default('-') }} {{ hostvars.c.y | default('-') }}",
    "{{ r.changed | default('-') }} {{ r.skipped | default('-') }} {{ r.failed | default('-') }}",
    "{{ ansible_failed_task is defined }} {{ group_names }}",
    "{{ r.results | default([]) | length }} {{ r.attempts | default('-') }} {{ r.rc | default('-') }}",
    "{{ outer | default('-') }} {{ ansible_loop_var | default('-') }} {{ ansible_facts.x | default('-') }}",
    "{{ ansible_parent_role_names | default('-') }} {{ groups.made | default([]) | sort }} .",
]
CONDITIONS = [
    "inventory_hostname == 'a'",
    "inventory_hostname != 'a'",
    "inventory_hostname != 'b'",
    "'db' in group_names",
    "x is defined",
    "y is not defined",
    "r is defined and r is changed",
    "r is not defined or r is not skipped",
    "r.stdout | default('') == 'b'",
    "flag | default(false) | bool",
    "not (flag | default(false) | bool)",
]
LOOPS: list[Entry] = [
    {"loop": []},
    {"loop": ["i"]},
    {"loop": ["i", "j"]},
    {"loop": "{{ group_names }}"},
    {"with_items": [["i"], "{{ x | default('j') }}"]},
    {"with_sequence": "count=2", "loop_control": {"loop_var": "outer"}},
]
# Each fails where a name is undefined, or only for its second item.
MISTAKES: list[Entry] = [
    {"debug": {"msg": "{{ y }}"}},
    {"debug": {"msg": "reached"}, "when": "x != 'none'"},
    {"command": WORK, "loop": "{{ [r.stdout] }}"},
    {"command": "{{ item.k }} creates=/done", "loop": [{"k": "work"}, {}, {"k": "work"}], "register": "r"},
    {"set_fact": {"x": "{{ item.k }}"}, "loop": [{"k": "first"}, {}]},
    {"assert": {"that": "item == 'i'"}, "loop": ["i", "j", "i"], "register": "r"},
    {"command": WORK, "register": "r", "until": "r is changed", "retries": 2, "delay": 0},
    {"include_vars": "absent.yml"},
]
STUBS = """complete: true
results:
  - {module: command, hosts: db, result: {rc: 0, changed: true, stdout: "{{ inventory_hostname }}"}}
  - {module: command, result: {rc: 0, changed: false, stdout: ""}}
"""


def lines(entries: list[Entry], indent: str = "") -> list[str]:
    """YAML in which each task starts a line of its own, which is how a trace names it."""
    written = []
    for entry in entries:
        for index, (key, value) in enumerate(entry.items()):
            start = f"{indent}{'  ' if index else '- '}{key}:"
            is_nested = key in SECTIONS and value
            written += [start, *lines(value, indent + "    ")] if is_nested else [f"{start} {json.dumps(value)}"]
    return written


class Project:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.may_fail = seed % 2 == 0
        self.files = {"hosts": INVENTORY}
        self.serial = 0
        self.roles: list[str] = []  # those written so far, so that none reaches itself

    def chance(self, percent: int) -> bool:
        return self.random.randrange(100) < percent

    def some(self, **options: tuple[int, object]) -> Entry:
        return {key: value for key, (percent, value) in options.items() if self.chance(percent)}

    def label(self, kind: str) -> str:
        self.serial += 1
        return f"{kind}{self.serial}"

    def variables(self, level: str) -> Entry:
        name = self.random.choice(NAMES)
        is_lazy = name == "x" and self.chance(20)
        return {name: self.label(level) + "+{{ y | default('-') }}" * is_lazy}

    def condition(self) -> str:
        return self.random.choice(CONDITIONS)

    def write(self, path: str, entries: list[Entry]) -> None:
        self.files[path] = "\n".join(lines(entries)) + "\n"

    def write_variables(self, path: str, level: str) -> None:
        self.files[path] = json.dumps(self.variables(level)) + "\n"

    def keywords(self, level: str) -> Entry:
        tag = self.random.choice(TAGS)
        return self.some(when=(22, self.condition()), vars=(22, self.variables(level)), tags=(12, [tag]))

    def debug(self) -> Entry:
        return {"debug": {"msg": f"{SHOWN} {self.random.choice(MAGIC)}"}}

    def failure(self) -> Entry:
        tasks: list[Entry] = [{"fail": {"msg": "stop"}}, {"command": "check", "failed_when": True}]
        task = self.random.choice(MISTAKES if self.chance(50) else tasks)
        host = self.random.choice(HOSTS)
        return {**self.some(when=(80, f"inventory_hostname == '{host}'"), ignore_errors=(20, True)), **task}

    def action(self) -> Entry:
        notify = self.random.choice([*HANDLERS, "topic"])
        choices: list[tuple[int, Entry]] = [
            (8, self.debug()),
            (5, {"command": WORK, **self.some(register=(60, "r"), notify=(70, notify), changed_when=(30, True))}),
            (2, {"set_fact": self.variables("fact") | self.some(cacheable=(20, True))}),
            (1, {"set_fact": self.variables("sent"), "delegate_to": "c", **self.some(delegate_facts=(60, True))}),
            (1, {"add_host": {"name": "c", "groups": "made", **self.variables("added")}}),
            (1, {"set_fact": {"flag": "{{ r is defined and r is changed }}"}}),
            (1, {"include_vars": "{{ playbook_dir }}/included.yml"}),
            (1, {"group_by": {"key": "made"}}),
            (4 * self.may_fail, self.failure()),
        ]
        action = self.random.choices([entry for _, entry in choices], [weight for weight, _ in choices])[0]
        extras = self.some(run_once=(8, True)) | ({} if "loop" in action else self.loop(15))
        return {**action, **self.keywords("task"), **extras, **action}

    def loop(self, percent: int) -> Entry:
        return self.random.choice(LOOPS) if self.chance(percent) else {}

    def meta(self) -> Entry:
        if self.chance(55):
            return {"meta": "flush_handlers", **self.some(when=(25, self.condition()))}
        action = self.random.choice(["end_host", "end_host", "end_play", "noop", "clear_host_errors"])
        return {"meta": action, "when": self.condition()}

    def block(self, folder: str, depth: int) -> Entry:
        sections = ["block", *self.some(rescue=(50, None), always=(40, None))]
        block = {section: self.tasks(folder, depth - 1) for section in sections}
        if self.may_fail and self.chance(50):
            block["block"].insert(self.random.randrange(2), self.failure())
        extras = self.some(any_errors_fatal=(8, True), run_once=(3, True), ignore_errors=(5, True))
        return {**block, **self.keywords("block"), **extras}

    def inclusion(self, folder: str, depth: int) -> Entry:
        arguments: Entry
        if self.roles and self.chance(40):
            kind, arguments = (
                "role",
                {"name": self.random.choice(self.roles), **self.some(allow_duplicates=(20, False))},
            )
        else:
            kind, arguments = "tasks", {"file": self.label("file") + ".yml"}
            self.write(folder + arguments["file"], self.tasks(folder, depth - 1))
        if self.chance(40):
            return {f"import_{kind}": arguments.get("file", arguments), **self.keywords("import")}
        arguments |= self.some(apply=(20, self.keywords("apply")), public=(30 * (kind == "role"), True))
        extras = self.some(run_once=(4, True)) | self.loop(25)
        return {f"include_{kind}": arguments, **self.keywords("include"), **extras}

    def task(self, folder: str, depth: int) -> Entry:
        kind = self.random.randrange(100)
        if kind < 36 and depth > 0:
            return self.block(folder, depth) if kind < 18 else self.inclusion(folder, depth)
        return self.meta() if kind > 91 else self.action()

    def tasks(self, folder: str, depth: int, most: int = 2) -> list[Entry]:
        return [self.task(folder, depth) for _ in range(self.random.randint(1, most))]

    def handler(self, name: str) -> Entry:
        action = self.failure() if self.may_fail and self.chance(12) else self.debug()
        chained = {"changed_when": True, "notify": self.random.choice(HANDLERS)}
        chains = self.chance(20) and chained["notify"] != name
        return {
            "name": name,
            **action,
            **self.some(listen=(35, "topic"), run_once=(4, True)),
            **(chained if chains else {}),
        }

    def role_entry(self) -> Entry:
        parameters = self.variables("parameter") if self.chance(20) else {}
        return {"role": self.random.choice(self.roles), **self.keywords("entry"), **parameters}

    def write_role(self, name: str) -> None:
        folder = f"roles/{name}/"
        self.write(folder + "tasks/main.yml", [*self.tasks(folder + "tasks/", 1, 1), self.debug()])
        for level in self.some(defaults=(60, None), vars=(35, None)):
            self.write_variables(f"{folder}{level}/main.yml", name + level)
        if self.chance(35):
            self.write(folder + "handlers/main.yml", [self.handler(self.random.choice(HANDLERS))])
        dependencies = [self.role_entry()] if self.roles and self.chance(50) else []
        meta = {"dependencies": dependencies, **self.some(allow_duplicates=(15, True))}
        self.files[folder + "meta/main.yml"] = json.dumps(meta) + "\n"
        self.roles.append(name)

    def play(self) -> Entry:
        keywords = self.some(
            vars=(35, self.variables("play")),
            vars_files=(15, ["listed.yml"]),
            serial=(20, self.random.choice([1, 2, "50%", [1, 2]])),
            any_errors_fatal=(8, True),
            max_fail_percentage=(8, self.random.choice([0, 40])),
            force_handlers=(12, True),
            tags=(8, [self.random.choice(TAGS[:2])]),
            roles=(45, [self.role_entry() for _ in range(self.random.randint(1, 2))]),
        )
        sections = {section: self.tasks("", 1, 1) for section in self.some(pre_tasks=(20, None), post_tasks=(25, None))}
        return {
            "hosts": self.random.choice(["all", "all", "all", "web", "db", "made:a"]),
            "gather_facts": False,
            **keywords,
            **sections,
            "tasks": [*self.tasks("", 2, 3), self.debug()],
            "handlers": [self.handler(name) for name in HANDLERS],
        }

    def generate(self) -> dict[str, str]:
        for name in ROLES:
            self.write_role(name)
        for path in ("included", "listed"):
            self.write_variables(path + ".yml", path)
        for path in ("group_vars/all", "group_vars/db", "group_vars/made", "host_vars/a"):
            if self.chance(25):
                self.write_variables(path + ".yml", path)
        self.write("other.yml", [self.play()])
        imported = {"import_playbook": "other.yml", **self.keywords("playbook")}
        self.write("site.yml", [self.play(), imported if self.chance(30) else self.play()])
        flags = self.some(tags=(8, ["red", "untagged"]), skip_tags=(15, ["blue"]), limit=(5, "a,c"))
        settings = {"playbook": "site.yml", "inventory": "hosts", **flags}
        self.files["scenario.yml"] = "".join(f"{key}: {json.dumps(settings[key])}\n" for key in settings) + STUBS
        return self.files


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    for seed in range(options.seed, options.seed + options.count):
        for name, text in Project(seed).generate().items():
            path = options.folder / str(seed) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


if __name__ == "__main__":
    main()
