"""The objects of Jinja and Ansible that a plugin is handed, which pass its questions on to playsim."""

from playsim_wire import View, ask  # noqa: F401 (type comments)


class Trouble(BaseException):
    """The plugin cannot be run here, though Ansible might run it."""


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
