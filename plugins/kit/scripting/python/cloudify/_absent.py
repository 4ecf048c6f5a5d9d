"""Plugins import far more of Cloudify than an operation uses. What Slipway lacks can be imported, and fails when used."""
import importlib.machinery
import sys
import types

from cloudify.exceptions import NonRecoverableError

_PACKAGES = ("cloudify", "cloudify_rest_client", "script_runner", "dsl_parser")


def absent(name):
    if name.endswith(("Error", "Exception")):
        return type(name.rpartition(".")[2], (Exception,), {})

    class Refusing(type):
        def __call__(cls, *_args, **_kwargs):
            raise NonRecoverableError("It uses {0}, which Slipway does not have.".format(name))

        def __getattr__(cls, attribute):
            if attribute.startswith("_"):
                raise AttributeError(attribute)
            return absent("{0}.{1}".format(name, attribute))

    return Refusing(name, (), {})


class _Lenient(types.ModuleType):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        path = "{0}.{1}".format(self.__name__, name)
        is_package = "__path__" in self.__dict__
        if is_package and importlib.machinery.PathFinder.find_spec(path, self.__path__):
            return importlib.import_module(path)
        setattr(self, name, absent(path))
        return self.__dict__[name]


class _Finder(importlib.machinery.SourceFileLoader):
    """Loads our own modules as lenient ones, and makes an empty one for any other name in Cloudify's packages."""

    @classmethod
    def find_spec(cls, name, path, _target=None):
        if name.partition(".")[0] not in _PACKAGES:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return importlib.machinery.ModuleSpec(name, cls(name, ""), is_package=True)
        spec.loader = cls(name, spec.origin)
        return spec

    def create_module(self, spec):
        return _Lenient(spec.name)

    def get_code(self, name):
        return super().get_code(name) if self.path else compile("", name, "exec")


def stand_in():
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _PACKAGES:
            module.__class__ = _Lenient
    sys.meta_path.insert(0, _Finder)
