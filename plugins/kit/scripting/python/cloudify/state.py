"""One process is one operation, so its context is a global. It is fetched when it is first used."""
import atexit
import contextlib


class NotInContext(RuntimeError):
    pass


class _Current(object):
    def __init__(self):
        self._context = None

    def get_ctx(self):
        if self._context is None:
            from cloudify.context import CloudifyContext

            self._context = CloudifyContext()
            atexit.register(self._context._send_changes)
        return self._context

    def get_parameters(self):
        return self.get_ctx()._inputs

    def set(self, context, _parameters=None):
        self._context = context

    @contextlib.contextmanager
    def push(self, context, _parameters=None):
        before, self._context = self._context, context
        try:
            yield self
        finally:
            self._context = before


class _Proxy(object):
    def __init__(self, find):
        object.__setattr__(self, "_get_current_object", find)

    def __getattr__(self, name):
        return getattr(self._get_current_object(), name)

    def __setattr__(self, name, value):
        setattr(self._get_current_object(), name, value)

    def __bool__(self):
        try:
            return bool(self._get_current_object())
        except NotInContext:
            return False

    __nonzero__ = __bool__


def _forward(name):
    return lambda self, *args: getattr(self._get_current_object(), name)(*args)


for _name in ("call", "contains", "delitem", "getitem", "iter", "len", "repr", "setitem"):
    setattr(_Proxy, "__{0}__".format(_name), _forward("__{0}__".format(_name)))


def _no_workflow():
    raise NotInContext("This is an operation, and Slipway runs only its built-in workflows.")


current_ctx = _Current()
ctx = _Proxy(current_ctx.get_ctx)
ctx_parameters = _Proxy(current_ctx.get_parameters)
workflow_ctx = _Proxy(_no_workflow)
workflow_parameters = _Proxy(_no_workflow)
