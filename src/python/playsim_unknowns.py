"""What a plugin is given in place of an unknown, and the containers that notice when it is looked at."""

# For each plugin that is running, the first unknown that it looked at.
calls = []  # type: list[int | None]


class Looked(BaseException):
    """The plugin looked at what playsim does not know. No `except Exception` catches it."""


def look(handle):
    # type: (int) -> None
    """Spoils the result, even if the plugin goes on."""
    if calls[-1] is None:
        calls[-1] = handle
    raise Looked()


class Unknown(object):
    """Can be passed along and returned. Anything else, `isinstance` included, is a look."""

    def __init__(self, handle, opaque):
        # type: (int, bool) -> None
        object.__setattr__(self, "state", (handle, opaque))

    def __getattribute__(self, name):
        look(state_of(self)[0])


def state_of(unknown):
    # type: (Unknown) -> tuple[int, bool]
    return object.__getattribute__(unknown, "state")


OPERATIONS = (
    "str repr unicode bytes format bool nonzero len iter reversed contains getitem setitem delitem hash call "
    "eq ne lt le gt ge int float index neg pos abs round fspath add sub mul div truediv floordiv mod pow and or xor "
    "radd rsub rmul rdiv rtruediv rfloordiv rmod rpow rand ror rxor"
)
for operation in OPERATIONS.split():
    setattr(Unknown, "__%s__" % operation, lambda self, *_: look(state_of(self)[0]))


def is_opaque(value):
    # type: (object) -> bool
    return type(value) is Unknown and state_of(value)[1]


def reveal(value):
    """Hands a value to the plugin. One that might be `None` is looked at already, since `is` cannot be watched."""
    if is_opaque(value):
        look(state_of(value)[0])
    return value


class WatchedList(list):
    """A list with opaque elements."""

    def __iter__(self):
        return (reveal(item) for item in list.__iter__(self))

    def __getitem__(self, index):
        found = list.__getitem__(self, index)
        return WatchedList(found) if type(index) is slice else reveal(found)

    def pop(self, *index):
        return reveal(list.pop(self, *index))


class WatchedDict(dict):
    """A dictionary with opaque values, or with a `rest`: the unknown that hides further keys."""

    rest = None  # type: int | None

    def check_whole(self):
        if self.rest is not None:
            look(self.rest)

    def __contains__(self, key):
        return dict.__contains__(self, key) or bool(self.check_whole())

    def __getitem__(self, key):
        if key not in self:
            raise KeyError(key)
        return reveal(dict.__getitem__(self, key))

    def __iter__(self):
        self.check_whole()
        return dict.__iter__(self)

    def __len__(self):
        self.check_whole()
        return dict.__len__(self)

    def __bool__(self):
        return dict.__len__(self) > 0 or len(self) > 0

    def __eq__(self, other):
        return isinstance(other, dict) and dict(self.items()) == other

    def __ne__(self, other):
        return not self == other

    def __repr__(self):
        return repr(dict(self.items()))

    def __deepcopy__(self, memo):
        return deep_copy(self)

    def get(self, key, default=None):
        if key not in self:
            return default
        return self[key]

    def pop(self, key, *default):
        self.get(key)
        return dict.pop(self, key, *default)

    def setdefault(self, key, default=None):
        return self[key] if key in self else dict.setdefault(self, key, default)

    def keys(self):
        self.check_whole()
        return dict.keys(self)

    def values(self):
        return [self[key] for key in self]

    def items(self):
        return [(key, self[key]) for key in self]

    def copy(self):
        return watched(dict.items(self), self.rest)

    __nonzero__, has_key, iterkeys, itervalues, iteritems = __bool__, __contains__, keys, values, items


def watched(entries, rest):
    result = WatchedDict(entries)
    result.rest = rest
    return result


def deep_copy(value):
    """A deep copy that shares the unknowns, and so does not look at them."""
    if type(value) in (dict, WatchedDict):
        entries = [(key, deep_copy(item)) for key, item in dict.items(value)]
        return watched(entries, getattr(value, "rest", None))
    if type(value) in (list, WatchedList):
        return WatchedList([deep_copy(item) for item in list.__iter__(value)])
    return value
