"""Nodes and their instances. Each is fetched when it is first read."""
import json

from cloudify import _bridge
from cloudify.exceptions import NonRecoverableError


class Record(dict):
    """Its keys are also its attributes."""

    def __getattr__(self, name):
        if name in self:
            return self[name]
        raise AttributeError(name)


class RuntimeProperties(dict):
    """Changes are found by comparing, so those deep inside count too, and Cloudify's marks for them do nothing."""

    dirty = True

    def _set_changed(self):
        pass


class _Fetched(object):
    _known = None

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        if self._known is None:
            self._known = Record(self._fetch())
        return getattr(self._known, name)


class NodeContext(_Fetched):
    def __init__(self, instance_id):
        self._instance_id = instance_id

    def _fetch(self):
        return _bridge.call("node", id=self._instance_id)


class NodeInstanceContext(_Fetched):
    def __init__(self, instance_id, subject_of):
        self.id = instance_id
        self._subject_of = subject_of
        self._sent = {}

    def _fetch(self, refresh=False):
        known = _bridge.call("instance", id=self.id, refresh=refresh)
        self._sent = json.loads(json.dumps(known["runtime_properties"]))
        known["runtime_properties"] = RuntimeProperties(known["runtime_properties"])
        known["relationships"] = [Record(one, target=self._subject_of(one["target"])) for one in known["relationships"]]
        return known

    @property
    def node(self):
        return self._subject_of(self.id).node

    @property
    def host_ip(self):
        address = self.__getattr__("host_ip")
        if address is None:
            raise NonRecoverableError("The host of {0} has no ip.".format(self.id))
        return address

    @property
    def runtime_properties(self):
        return self.__getattr__("runtime_properties")

    @runtime_properties.setter
    def runtime_properties(self, values):
        values = dict(values)
        self.runtime_properties.clear()
        self.runtime_properties.update(values)

    def update(self, on_conflict=None):
        if on_conflict:
            self.runtime_properties = on_conflict(dict(self.runtime_properties), dict(self._sent))
        self._send_changes()
        _bridge.call("save")

    def refresh(self, force=False):
        self._known = Record(self._fetch(refresh=True))

    def _send_changes(self):
        """What is not JSON is refused only after the rest has been sent: that may name something which costs money."""
        if self._known is None:
            return
        now, refusal = dict(self._sent), None
        for name, value in self.runtime_properties.items():
            try:
                now.update(json.loads(_bridge.dumps({name: value})))
            except NonRecoverableError as error:
                refusal = NonRecoverableError("The runtime property {0} is not saved. {1}".format(name, error))
        names = set(u"{0}".format(name) for name in self.runtime_properties)
        removed = [name for name in self._sent if name not in names]
        changed = dict(pair for pair in now.items() if pair[0] not in self._sent or self._sent[pair[0]] != pair[1])
        if changed or removed:
            _bridge.call("change", id=self.id, changed=changed, removed=removed)
        self._sent = dict(pair for pair in now.items() if pair[0] not in removed)
        if refusal:
            self._known = None
            raise refusal
