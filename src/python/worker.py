"""Runs a project's filters, tests and lookups for playsim, on Python 2.7 or 3."""

import importlib
import os
import sys
import types
from collections import OrderedDict

from playsim_stand_ins import Context, Templar, Trouble
from playsim_unknowns import Looked, calls, look, reveal
from playsim_wire import View, decode, encode, listen  # noqa: F401 (type comments)

modules = {}  # type: dict[str, types.ModuleType | Trouble]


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


listen(serve)
