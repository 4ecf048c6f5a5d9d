import base64
import os
import tempfile

from cloudify import _bridge
from cloudify.constants import NODE_INSTANCE, RELATIONSHIP_INSTANCE  # noqa: F401
from cloudify.entities import NodeContext, NodeInstanceContext, Record
from cloudify.exceptions import HttpException, NonRecoverableError, OperationRetry
from cloudify.logs import EventHandler, init_cloudify_logger


class _Deployment(Record):
    @property
    def resource_tags(self):
        return _bridge.call("settings")["resourceTags"]


class _Plugin(Record):
    @property
    def properties(self):
        return dict((name, {"value": value}) for name, value in _bridge.call("settings")["pluginProperties"].items())

    @property
    def workdir(self):
        if not os.path.isdir(self["workdir"]):
            os.makedirs(self["workdir"], 0o700)
        return self["workdir"]


def _lasting_folder():
    return "/var/tmp" if os.access("/var/tmp", os.W_OK) else os.environ.get("TMPDIR") or "/tmp"


def _new_folder():
    return tempfile.mkdtemp(dir=os.environ.get("SLIPWAY_DOWNLOADS"))


def _write(path, content):
    folder = os.path.dirname(os.path.abspath(path))
    if not os.path.isdir(folder):
        os.makedirs(folder)
    with open(path, "wb") as target:
        target.write(content)
    return path


class CloudifyContext(object):
    def __init__(self):
        begun = _bridge.call("begin")
        facts = begun["facts"]
        self.__dict__.update(facts)
        self.blueprint = Record(facts["blueprint"])
        self.deployment = _Deployment(facts["deployment"])
        self.operation = Record(facts["operation"], retry=self._retry)
        self.plugin = _Plugin(facts["plugin"], workdir=os.path.join(_lasting_folder(), begun["workdir"]))
        self.tenant = {"name": facts["tenant_name"]}
        self.logger = init_cloudify_logger(EventHandler(), "ctx")
        # No agent is installed, so a machine's user data needs nothing for one.
        self.agent = Record(init_script=lambda *_args, **_kwargs: None)
        self.provider_context = {}
        self.bootstrap_context = Record(resources_prefix="", cloudify_agent=Record(user=None, agent_key_path=None))
        self._inputs = begun["inputs"]
        self._ids = begun["subjects"]
        self._subjects = {}
        self._outcome = None
        self._is_supervised = False

    def _subject_of(self, instance_id):
        if instance_id not in self._subjects:
            instance = NodeInstanceContext(instance_id, self._subject_of)
            self._subjects[instance_id] = Record(node=NodeContext(instance_id), instance=instance)
        return self._subjects[instance_id]

    def _end(self, name):
        if name not in self._ids:
            offered = "ctx.node and ctx.instance" if "self" in self._ids else "ctx.source and ctx.target"
            raise NonRecoverableError("A {0} operation has only {1}.".format(self.type, offered))
        return self._subject_of(self._ids[name])

    node = property(lambda self: self._end("self").node)
    instance = property(lambda self: self._end("self").instance)
    source = property(lambda self: self._end("source"))
    target = property(lambda self: self._end("target"))

    def _send_changes(self):
        for subject in list(self._subjects.values()):
            subject.instance._send_changes()

    def get_managers(self, network=None):
        """An operation has no manager to call: all that it may ask for comes through this context."""
        return []

    def send_event(self, event):
        self.logger.info(event)

    def _read(self, path, variables=None):
        if variables is not None:
            self._send_changes()
        try:
            return base64.b64decode(_bridge.call("read", path=path, variables=variables))
        except NonRecoverableError as error:
            raise HttpException(path, 404, error)

    def get_resource(self, resource_path):
        return self._read(resource_path)

    def get_resource_and_render(self, resource_path, template_variables=None):
        return self._read(resource_path, template_variables or {}).decode("utf-8")

    def _download(self, path, target, variables):
        return _write(target or os.path.join(_new_folder(), os.path.basename(path)), self._read(path, variables))

    def download_resource(self, resource_path, target_path=None):
        return self._download(resource_path, target_path, None)

    def download_resource_and_render(self, resource_path, target_path=None, template_variables=None):
        return self._download(resource_path, target_path, template_variables or {})

    def download_directory(self, resource_path, target_path=None):
        target_path = target_path or _new_folder()
        for name in _bridge.call("list", path=resource_path):
            self.download_resource("{0}/{1}".format(resource_path, name), os.path.join(target_path, name))
        return target_path

    def _conclude(self, **outcome):
        if not self._is_supervised:
            return _bridge.call("conclude", lenient=True, outcome=outcome)
        if self._outcome and not self._outcome["kind"] == outcome["kind"] == "retry":
            self._outcome = {"kind": "abort", "message": "ctx may only abort, retry or return once."}
            raise NonRecoverableError(self._outcome["message"])
        self._outcome = outcome

    def returns(self, value):
        self._conclude(kind="return", value=value)

    def _retry(self, message=None, retry_after=None):
        self._conclude(kind="retry", message=u"{0}".format(message or "It asks to be tried again."), afterSeconds=retry_after)

    def retry_operation(self, message=None, retry_after=None):
        self._retry(message, retry_after)
        raise OperationRetry(message, retry_after)

    def abort_operation(self, message=None):
        self._conclude(kind="abort", message=u"{0}".format(message or "It was aborted."))
        raise NonRecoverableError(message)
