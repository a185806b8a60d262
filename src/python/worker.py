"""Runs a project's filters, tests and lookups for playsim, on Python 2.7 or 3.

Messages are lines of JSON on standard input, which is a socket. While a plugin runs it may ask about variables,
and before the answer comes there may be a call of another plugin.
"""

import importlib
import json
import os
import sys
import types
from collections import OrderedDict

from playsim_unknowns import (
    Looked,
    Unknown,
    WatchedDict,
    WatchedList,
    calls,
    is_opaque,
    look,
    reveal,
    state_of,
    watched,
)

try:
    from collections.abc import Iterator, KeysView, Mapping, ValuesView
except ImportError:
    from collections import Iterator, KeysView, Mapping, ValuesView  # type: ignore[attr-defined,no-redef]

try:
    from jinja2 import StrictUndefined, UndefinedError
except ImportError:
    StrictUndefined, UndefinedError = None, Exception  # type: ignore[assignment,misc]

TEXT = type(b"".decode())
INTEGERS = (int, type(2**64))
INBOX = os.fdopen(os.dup(0), "rb")
OUTBOX = os.fdopen(os.dup(0), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

kept = {}  # type: dict[int, object]
modules = {}  # type: dict[str, types.ModuleType | Trouble]


class Trouble(BaseException):
    """The plugin cannot be run here, though Ansible might run it."""


class View(Mapping):
    """`hostvars`, a host's variables or the task's, read one at a time."""

    def __init__(self, handle, hosts):
        # type: (int, bool) -> None
        self.handle, self.hosts = handle, hosts

    def __getitem__(self, key):
        found = ask("item", self, key)
        may_be_missing = type(found) is Unknown or hasattr(type(found), "is_playsim_undefined")
        if may_be_missing and not self.hosts and key not in self:
            raise KeyError(key)
        return found

    def __contains__(self, key):
        return ask("has", self, key)

    def __iter__(self):
        return iter(ask("keys", self))

    def __len__(self):
        return len(ask("keys", self))

    def __bool__(self):
        return True

    def copy(self):
        return dict(self)

    __nonzero__, has_key = __bool__, __contains__


class DictView(View, dict):  # type: ignore[misc]
    """`hostvars` for the versions in which it is a `dict`."""


class Omit(TEXT):  # type: ignore[misc,valid-type]
    handle = 0


def ending_in(error, reply):
    # type: (BaseException, dict) -> BaseException
    """An error that the plugin may catch, with what to tell playsim if it does not."""
    vars(error)["playsim_reply"] = reply
    return error


def undefined(handle):
    # type: (int) -> object
    """Jinja's own undefined value where there is Jinja, so that plugins recognise it."""
    if StrictUndefined is None:
        return Unknown(handle, False)

    members = {"is_playsim_undefined": handle, "__slots__": ()}
    kind = type("AnsibleUndefined", (StrictUndefined,), members)
    return kind(exc=lambda message: ending_in(UndefinedError(message), {"looked": handle}))


def decode(data):
    if type(data) is list:
        items = [decode(item) for item in data]
        return WatchedList(items) if any(map(is_opaque, items)) else items
    if type(data) is not dict:
        return data
    if "map" in data:
        flat = [decode(item) for item in data["map"]]
        entries = zip(flat[::2], flat[1::2])
        is_plain = data["rest"] is None and not any(map(is_opaque, flat))
        return dict(entries) if is_plain else watched(entries, data["rest"])
    if "kept" in data:
        return decode(kept[data["kept"]])
    if "unknown" in data:
        return Unknown(data["unknown"], data["opaque"])
    if "view" in data:
        return (DictView if data.get("dict") else View)(data["view"], data["hosts"])
    if "undefined" in data:
        return undefined(data["undefined"])
    if "omit" in data:
        omit = Omit(data["text"])
        omit.handle = data["omit"]
        return omit
    return tuple(decode(data["tuple"])) if "tuple" in data else float(data["float"])


def encode(value):
    kind = type(value)
    if kind is Unknown:
        return {"handle": state_of(value)[0]}
    if kind in (View, DictView, Omit):
        return {"handle": value.handle}
    if hasattr(kind, "is_playsim_undefined"):
        return {"handle": kind.is_playsim_undefined}
    if value is None or isinstance(value, (bool, TEXT)):
        return value
    if isinstance(value, INTEGERS):
        return value if -(2**63) <= value < 2**63 else {"other": "integer beyond 64 bits"}
    if isinstance(value, float):
        return {"float": repr(value)}
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, Mapping):
        entries = dict.items(value) if type(value) is WatchedDict else value.items()
        return {"map": [encode(part) for entry in entries for part in entry], "rest": getattr(value, "rest", None)}
    if isinstance(value, tuple):
        return {"tuple": [encode(item) for item in value]}
    if isinstance(value, (list, Iterator, KeysView, ValuesView, type(range(0)))):
        return [encode(item) for item in (list.__iter__(value) if type(value) is WatchedList else value)]
    return {"other": kind.__name__}


def keep(data):
    """Stores a large value when it is read, since a call may end before it decodes all that it was sent."""
    if "as" in data and "kept" in data and type(data["kept"]) in INTEGERS:
        kept[data["kept"]] = data.pop("as")
    return data


def send(message):
    # type: (dict) -> None
    OUTBOX.write(json.dumps(message).encode("ascii") + b"\n")
    OUTBOX.flush()


def next_answer():
    """Serves calls until a message comes that is none. Ends the process when playsim has gone."""
    while True:
        line = INBOX.readline()
        if not line:
            os._exit(0)
        message = json.loads(line.decode("utf-8"), object_hook=keep)
        if "call" not in message:
            return message
        send(serve(message))


def ask(question, *operands):
    send({"ask": question, "about": [encode(operand) for operand in operands]})
    message = next_answer()
    if "error" in message:
        error = (UndefinedError if message["undefined"] else Exception)("a variable cannot be evaluated")
        raise ending_in(error, {"error": message["error"]})
    return reveal(decode(message["answer"]))


class StandIn(object):
    """A part of Jinja or Ansible that plugins are given, with only what playsim can answer."""

    def __getattr__(self, name):
        raise Trouble("playsim does not provide the %s's `%s`" % (type(self).__name__.lower(), name))


class Table(StandIn):
    """`environment.filters` or `environment.tests`."""

    def __init__(self, kind):
        # type: (str) -> None
        self.kind = kind

    def __getitem__(self, name):
        return lambda *positional, **named: ask(self.kind, name, named, *positional)

    get = __getitem__


class Environment(StandIn):
    filters, tests = Table("filter"), Table("test")
    is_async = autoescape = False

    def call_filter(self, name, value, args=None, kwargs=None, context=None, eval_ctx=None):
        return self.filters[name](value, *(args or ()), **(kwargs or {}))

    def call_test(self, name, value, args=None, kwargs=None, context=None, eval_ctx=None):
        return self.tests[name](value, *(args or ()), **(kwargs or {}))

    def getitem(self, container, key):
        return ask("item", container, key)

    getattr = getitem


class Context(StandIn):
    """Jinja's context, and its evaluation context too."""

    environment = Environment()
    autoescape = False

    def __init__(self, variables):
        # type: (View) -> None
        self.parent, self.eval_ctx = variables, self
        self.vars = {}  # type: dict
        self.get, self.keys, self.items = variables.get, variables.keys, variables.items

    def __getitem__(self, name):
        return self.parent[name]

    def __contains__(self, name):
        return name in self.parent

    def resolve(self, name):
        return ask("item", self.parent, name)

    def get_all(self):
        return self.parent


class Templar(StandIn):
    environment = Environment()

    def __init__(self, variables):
        # type: (View) -> None
        self.available_variables = self._available_variables = variables

    def template(self, value, *_, **options):
        if options.get("convert_bare") or options.get("overrides"):
            raise Trouble("playsim does not provide those options of the templar")
        return ask("render", value)


def load(path):
    # type: (str) -> types.ModuleType | Trouble
    """Imports a file once. A collection's goes by its full name, which its relative imports need."""
    if path not in modules:
        try:
            parts = os.path.splitext(path)[0].split(os.sep)
            if "ansible_collections" in parts and "plugins" in parts and sys.version_info[0] > 2:
                modules[path] = importlib.import_module(".".join(parts[parts.index("ansible_collections") :]))
            else:
                module = types.ModuleType(str("playsim_plugin_%d" % len(modules)))
                module.__file__ = path
                sys.modules[module.__name__] = module
                with open(path, "rb") as source:
                    exec(compile(source.read(), path, "exec"), module.__dict__)
                modules[path] = module
        except (Exception, SystemExit) as error:
            modules[path] = Trouble("%s cannot be loaded: %s" % (os.path.basename(path), describe(error)))
    return modules[path]


def describe(error):
    # type: (BaseException) -> str
    return "%s: %s" % (type(error).__name__, error)


def find_function(message):
    kind, name = message["kind"], message["call"].split(".")[-1]
    for path in message["files"]:
        module = load(path)
        plugin = None if isinstance(module, Trouble) else getattr(module, kind.title() + "Module", None)
        table = getattr(plugin(), kind + "s")() if plugin else {}
        if name in table:
            return table[name]
    troubles = [module for module in map(load, message["files"]) if isinstance(module, Trouble)]
    raise troubles[0] if troubles else LookupError("there is no %s `%s`" % (kind, name))


def leading_arguments(function, variables):
    # type: (object, View) -> list
    """What Jinja passes first, by the marks of its decorators, old and new."""
    wanted = getattr(getattr(function, "jinja_pass_arg", None), "name", None)
    if wanted == "environment" or getattr(function, "environmentfilter", False):
        return [Context.environment]
    if wanted or getattr(function, "contextfilter", False) or getattr(function, "evalcontextfilter", False):
        return [Context(variables)]
    return []


def run_lookup(message, terms, named, variables):
    module = load(message["files"][0])
    if isinstance(module, Trouble):
        raise module
    if not hasattr(module.LookupModule, "get_basedir"):
        return module.LookupModule(basedir=os.getcwd()).run(terms, inject=variables, variables=variables, **named)
    from ansible.parsing.dataloader import DataLoader

    plugin = module.LookupModule(loader=DataLoader(), templar=Templar(variables))
    if hasattr(plugin, "set_options"):
        declare_options(plugin, message["call"], getattr(module, "DOCUMENTATION", ""))
    return plugin.run(terms, variables=variables, **named)


def declare_options(plugin, name, documentation):
    # type: (object, str, str) -> None
    """Ansible reads a lookup's options and their defaults from its documentation."""
    from ansible import constants

    import yaml

    options = (yaml.safe_load(documentation) or {}).get("options") or {}
    constants.config.initialize_plugin_configuration_definitions("lookup", name, options)
    vars(plugin).update(_load_name=name, ansible_name=name, _redirected_names=[name])


def run(message):
    sys.path.extend(folder for folder in message["collections"] if folder not in sys.path)
    variables = decode(message["variables"])
    positional = [reveal(decode(argument)) for argument in message["positional"]]
    named = OrderedDict((str(name), reveal(decode(argument))) for name, argument in message["named"].items())
    for argument in positional + list(named.values()):
        if message["lazy"] and hasattr(type(argument), "is_playsim_undefined"):
            look(type(argument).is_playsim_undefined)
    if message["kind"] == "lookup":
        return run_lookup(message, positional, named, variables)
    function = find_function(message)
    return function(*(leading_arguments(function, variables) + positional), **named)


def serve(message):
    # type: (dict) -> dict
    calls.append(None)
    try:
        reply = {"result": encode(run(message))}
    except Trouble as trouble:
        reply = {"trouble": str(trouble)}
    except (ImportError, NameError) as error:
        # The mark of a Python other than the one that the plugin was written for.
        reply = {"trouble": describe(error)}
    except (Exception, SystemExit, Looked) as error:
        reply = getattr(error, "playsim_reply", {"failure": describe(error)})
    looked = calls.pop()
    return reply if looked is None else {"looked": looked}


next_answer()
