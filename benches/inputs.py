"""Inputs of any size for the benchmark."""

from __future__ import annotations

from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path

KUBESPRAY = Path(__file__).resolve().parent / "projects" / "kubespray"
PLAY = "- hosts: all\n  gather_facts: false\n"


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def cluster(count: int, folder: Path) -> Path:
    """The kubespray scenario over a larger cluster whose hosts differ in address and labels."""
    names = [f"node{n}.example.com" for n in range(count)]
    addresses = [ip_address("10.0.0.1") + n for n in range(count)]
    hosts = [
        f"{name} ansible_host={address} ip={address} node_labels=\"{{'rack': 'r{n % 37}'}}\""
        for n, (name, address) in enumerate(zip(names, addresses, strict=True))
    ]
    groups = ["[etcd]", *names[:3], "[kube_control_plane]", *names[:3], "[kube_node]", *names[3:]]
    room_for_pods = "kube_pods_subnet: 100.64.0.0/10\nkube_network_node_prefix: 25\n"
    files = {
        "inventory/hosts": "\n".join(hosts + groups) + "\n",
        "inventory/group_vars/all.yml": (KUBESPRAY / "inventory/group_vars/all.yml").read_text() + room_for_pods,
        "scenario.yml": (KUBESPRAY / "scenario.yml").read_text().replace("inventory/hosts.yml", "inventory/hosts"),
    }
    return write(folder, files) / "scenario.yml"


def scenarios(count: int, folder: Path) -> Path:
    """Scenarios of kubespray that differ in one variable."""
    text = (KUBESPRAY / "scenario.yml").read_text().replace("inventory/", f"{KUBESPRAY}/inventory/")
    varied = (
        "snapshot: false\nextra_vars: {{cluster_name: c{}.local}}\nexpect: [{{task: Manage packages, status: ran}}]\n"
    )
    return write(folder, {f"c{n}/scenario.yml": text + varied.format(n) for n in range(count)})


def tasks(count: int) -> dict[str, str]:
    task = "  - set_fact: {{v{0}: '{{{{ inventory_hostname }}}}-{0}'}}\n    when: v{1} | default('') != 'x'\n"
    return {"site.yml": PLAY + "  tasks:\n" + "".join(task.format(n, n // 2) for n in range(count))}


def variables(count: int) -> dict[str, str]:
    defined = "".join(f"v{n}: '{{{{ v{n // 2} | length }}}}-{n}'\n" for n in range(1, count))
    read = "  tasks:\n  - debug: {msg: \"{{ q('vars', *q('varnames', '^v[0-9]')) | length }}\"}\n"
    return {"group_vars/all.yml": "v0: first\n" + defined, "site.yml": PLAY + read}


def groups(count: int) -> dict[str, str]:
    listed = "".join(f"[g{n}]\nweb{n % 3}\n[g{n}:vars]\nv{n}={n}\n" for n in range(count))
    return {
        "hosts": listed,
        "site.yml": PLAY + "  tasks:\n  - debug: {msg: '{{ group_names | length }} {{ v0 | d(0) }}'}\n",
    }


def loop_items(count: int) -> dict[str, str]:
    task = f"  - command: echo {{{{ item }}}}\n    loop: '{{{{ range({count}) | list }}}}'\n    register: echoed\n"
    return {"site.yml": PLAY + "  tasks:\n" + task}


def include_depth(count: int) -> dict[str, str]:
    body = "- debug: {msg: '{{ depth }} {{ inventory_hostname }}'}\n" * 100
    level = "- include_tasks: level{0}.yml\n  vars: {{depth: {0}}}\n"
    files = {f"level{n}.yml": body + level.format(n + 1) for n in range(count)}
    return files | {
        f"level{count}.yml": body,
        "site.yml": PLAY + "  tasks:\n  - {include_tasks: level0.yml, vars: {depth: 0}}\n",
    }


# What grows, how to make a project of that size, and the smaller of the two sizes that are compared.
GROWING: list[tuple[str, Callable[[int], dict[str, str]], int]] = [
    ("tasks", tasks, 2000),
    ("variables", variables, 5000),
    ("groups", groups, 2000),
    ("loop items", loop_items, 5000),
    ("include depth", include_depth, 20),
]
