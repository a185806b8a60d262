#!/usr/bin/env python3
"""Write a case of random Jinja, to be recorded with real Ansible and compared with playsim.

usage: generate_expressions.py [--seed N] [--count N] FOLDER

Each task is on one line, and is an expression, a condition or a small template with statements.
Most operands have the type that their operation wants, so that most tasks give a value.
"""

import argparse
import json
import random
import re
from pathlib import Path

VARIABLES: dict[str, object] = {
    "zero": 0,
    "three": 3,
    "half": 0.5,
    "word": "abc",
    "digits": "12",
    "empty": "",
    "listed_text": "[1, 2]",
    "flag": True,
    "nothing": None,
    "numbers": [3, 1, 2],
    "words": ["b", "a"],
    "rows": [{"k": 1, "v": [1]}, {"k": 2, "v": []}],
    "config": {"a": 1, "b": "x", "keys": 2, "inner": {"c": [1, 2]}},
    "lazy_number": "{{ three }}",
    "lazy_sum": "{{ three + 1 }}",
    "lazy_list": "{{ numbers + [4] }}",
    "lazy_json": "{{ numbers | to_json }}",
    "broken": "{{ missing }}",
    "failing": "{{ 1 / zero }}",
    "partly": {"good": 1, "bad": "{{ missing }}"},
}

# The forms of each kind, separated by " ; ". `<kind>` stands for an operand.
LEAVES = {
    "int": "0 ; 1 ; 2 ; -1 ; 7 ; zero ; three ; lazy_number ; config.a ; numbers[0] ; config.inner.c.1",
    "float": "1.5 ; -2.0 ; half ; 1e3 ; 0.0",
    "str": r"""'a' ; '' ; 'a b' ; "it's" ; 'True' ; '[1]' ; '\n' ; 'é' ; word ; digits ; empty ; listed_text"""
    " ; lazy_sum ; lazy_json ; config['b'] ; inventory_hostname",
    "bool": "true ; false ; flag",
    "list": "[] ; [1, 2] ; numbers ; words ; lazy_list ; rows ; config.inner.c ; groups.all",
    "map": "{} ; {'a': 2} ; config ; config.inner ; rows[0]",
    "odd": "none ; nothing ; missing ; missing.a ; config.absent ; numbers[9] ; broken ; failing ; partly.good"
    " ; partly.bad ; (1, 2) ; range(2) ; config.keys() ; ('x' if zero) ; undef() ; hostvars.nobody",
}
FORMS = {
    "int": "(<int> + <int>) ; (<int> - <int>) ; <int> * <int> ; (<int> // <int>) ; (<int> % <int>) ; (<int> ** 2)"
    " ; (-<int>) ; (+<int>) ; (<list> | length) ; (<str> | length) ; (<any> | int) ; (<bool> + <int>)",
    "float": "(<int> / <int>) ; (<float> + <int>) ; (<float> * <float>) ; (<float> // <int>) ; (<float> % <float>)",
    "str": "(<any> ~ <any>) ; (<str> + <str>) ; (<str> * <int>) ; (<str>)[<int>:] ; (<str>)[<int>] ; (<str>)[::-1]"
    " ; ('%s' % <any>) ; (<any> | string) ; (<str> | upper) ; (<list> | join('-')) ; (<str>).strip()"
    " ; (<any> | to_json) ; '{}'.format(<any>)",
    "bool": "(<any> == <any>) ; (<int> != <float>) ; (<int> < <int>) ; (<str> >= <str>) ; (<list> <= <list>)"
    " ; (<int> < <int> <= <int>) ; (<any> in <list>) ; (<str> not in <str>) ; (<any> in <map>) ; (not <any>)"
    " ; (<any> is defined) ; (<any> is not none) ; (<any> is string) ; (<any> is iterable) ; (<bool> and <bool>)"
    " ; (<bool> or <bool>) ; (<str> in hostvars) ; ('word' in vars) ; (<any> is mapping)",
    "list": "[<any>, <any>] ; (<list> + <list>) ; (<list> * <int>) ; (<list>)[<int>:<int>] ; (<list>)[::<int>]"
    " ; (<list>)[<int>:<int>:-1] ; (<any> | list) ; (range(<int>, <int>) | list) ; (<str>).split() ; (<any>, <any>)"
    " ; (<map>).values() ; ((<map>).items() | list) ; (<list> | select | list) ; query('items', <list>, <any>)"
    " ; (<list> | map('default', 1) | list) ; (<list> | map(attribute='k') | list)",
    "map": "{'k': <any>} ; {<str>: <any>, 'z': 1} ; dict(a=<any>) ; dict(<map>, b=<int>) ; dict([[<str>, <any>]])"
    " ; dict(**<map>) ; (<map> | combine(<map>))",
    "odd": "(<any> and <any>) ; (<any> or <any>) ; (<any> if <any> else <any>) ; (<any> | default(<any>))"
    " ; (<any> | d(<any>, true)) ; (<any> | mandatory) ; (<list>)[<int>] ; (<map>)[<str>] ; (<any>).a ; (<any>)[<any>]"
    " ; (<map>).get('a', <any>) ; (<list> | first) ; (<any> | ternary(<any>, <any>)) ; lookup('list', <any>)"
    " ; lookup('vars', 'lazy_sum') ; hostvars[inventory_hostname].get(<str>, <any>)",
}
TEMPLATES = [
    "{{ <any> }}",
    "{{ <any> }}",
    "{{ [<any>] }}",
    "{{ <any> }}\n",
    "={{ <any> }}=",
    "{{ <any> }}{{ <any> }}",
    "[{{ <any> }}, {{ <int> }}]",
    "{% if <any> %}{{ <any> }}{% elif <bool> %}b{% endif %}",
    "{% for x in <list> %}{{ x }}{{ ',' if not loop.last }}{% else %}none{% endfor %}",
    "{% for x in <any> if x %}{{ loop.index }}/{{ loop.length }}{{ loop.cycle('a', 'b') }}{% endfor %}",
    "{% for k, v in (<map>).items() %}{{ k }}={{ v }} {% endfor %}",
    "{% set x = <any> %}{% for i in [1] %}{% set x = <any> %}{% endfor %}{{ x }}",
    "{% set a, b = <any> %}{{ [b, a] }}",
    "{% set x %}{{ <any> }}{% endset %}{{ [x] }}",
    "{% filter upper %}a{{ <any> }}{% endfilter %}",
    "{% with a = <any>, b = <any> %}{{ b }}{% endwith %}",
    "{% macro m(a, b=<any>) %}{{ a | d(b) }}{% endmacro %}{{ [m(<any>), m(b=1)] }}",
    "{% macro m() %}{{ caller(<any>) }}!{% endmacro %}{% call(x) m() %}{{ x }}{% endcall %}",
    "{% set n = namespace(v=<int>) %}{% for x in <list> %}{% set n.v = n.v ~ x %}{% endfor %}{{ n.v }}",
    "{% set a = <list> %}{% set b = a %}{% set _ = b.append(<any>) %}{{ a }}",
    "{% set a = <map> %}{% set _ = a.update(<map>) %}{% set _ = a.setdefault('s', []).append(<int>) %}{{ a }}",
    "{% for r in rows | selectattr('k', '>', <int>) %}{{ r.v.extend(<list>) }}{% endfor %}{{ rows }}",
    "{% set a = <list> %}{{ [a.pop(), a] }}",
]
ODD_OPERANDS = 0.07
CONDITIONS = 0.15


def expand(form: str, depth: int, chance: random.Random) -> str:
    def operand(match: re.Match[str]) -> str:
        is_free = match[1] == "any" or chance.random() < ODD_OPERANDS
        kind = chance.choice(list(LEAVES)) if is_free else match[1]
        forms = FORMS if depth > 0 and chance.random() < 0.7 else LEAVES
        return expand(chance.choice(forms[kind].split(" ; ")), depth - 1, chance)

    return re.sub(r"<(int|float|str|bool|list|map|any)>", operand, form)


def task(chance: random.Random) -> dict[str, object]:
    depth = chance.randint(1, 2)
    if chance.random() < CONDITIONS:
        condition = expand(chance.choice(["<bool>", "<bool>", "<any>", "{{ <any> }}"]), depth, chance)
        return {"debug": {"msg": "reached"}, "when": condition}
    return {"debug": {"msg": expand(chance.choice(TEMPLATES), depth, chance)}}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()

    chance = random.Random(options.seed)
    lines = [
        f"# Random Jinja from tools/generate_expressions.py --seed {options.seed} --count {options.count}.",
        "- hosts: all",
        "  gather_facts: false",
        "  ignore_errors: true",
        f"  vars: {json.dumps(VARIABLES)}",
        "  tasks:",
        *(f"    - {json.dumps(task(chance))}" for _ in range(options.count)),
    ]
    options.folder.mkdir(parents=True, exist_ok=True)
    (options.folder / "site.yml").write_text("\n".join(lines) + "\n")
    (options.folder / "inventory").write_text("node1\n")
    (options.folder / "scenario.yml").write_text("playbook: site.yml\ninventory: inventory\ncomplete: true\n")


if __name__ == "__main__":
    main()
