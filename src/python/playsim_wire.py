"""Values and messages as they pass between playsim and the worker.

Messages are lines of JSON on standard input, which is a socket. While a plugin runs it may ask about variables,
and before the answer comes there may be a call of another plugin.
"""

import json
import os

from playsim_unknowns import Unknown, WatchedDict, WatchedList, is_opaque, reveal, state_of, watched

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
# What answers a call, which may come while a plugin waits for an answer of its own.
servers = []  # type: list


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
        send(servers[0](message))


def listen(serve):
    servers.append(serve)
    next_answer()


def ask(question, *operands):
    send({"ask": question, "about": [encode(operand) for operand in operands]})
    message = next_answer()
    if "error" in message:
        error = (UndefinedError if message["undefined"] else Exception)("a variable cannot be evaluated")
        raise ending_in(error, {"error": message["error"]})
    return reveal(decode(message["answer"]))
