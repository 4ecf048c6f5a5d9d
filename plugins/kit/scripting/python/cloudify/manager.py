"""The part of the REST client that operations use. It goes through the operation, so no token exists to be leaked."""
from cloudify import _bridge
from cloudify.entities import Record
from cloudify.exceptions import NonRecoverableError
from cloudify.state import ctx
from cloudify_rest_client.exceptions import CloudifyClientError


def _found(value, what):
    if value is None:
        raise CloudifyClientError("{0} was not found.".format(what), status_code=404)
    return value


class _Collection(object):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        part = type(self).__name__.strip("_").lower()
        raise NonRecoverableError("It uses {0}.{1} of the REST client, which Slipway does not offer to operations.".format(part, name))


class _Manager(_Collection):
    def get_version(self):
        """The release of Cloudify whose behaviour is followed."""
        return {"version": "7.0.0", "edition": "community"}


class _Secrets(_Collection):
    def get(self, key, **_options):
        return Record(key=key, value=_found(_bridge.call("secret", name=key), "Secret " + key))

    def create(self, key, value, update_if_exists=False, is_hidden_value=False, **_options):
        if not _bridge.call("put_secret", name=key, value=value, hidden=is_hidden_value, replace=update_if_exists):
            raise CloudifyClientError("Secret {0} exists already.".format(key), status_code=409)
        return Record(key=key)

    def update(self, key, value, is_hidden_value=False, **_options):
        self.get(key)
        return self.create(key, value, True, bool(is_hidden_value))

    def delete(self, key):
        _bridge.call("remove_secret", name=key)


class _Deployments(_Collection):
    def get(self, deployment_id, **_options):
        found = _found(_bridge.call("deployment", id=deployment_id), "Deployment " + deployment_id)
        labels = [Record(label) for label in found["labels"]]
        return Record(id=deployment_id, blueprint_id=found["blueprintId"], inputs=found["inputs"], labels=labels)


class _Node_Instances(_Collection):
    def list(self, deployment_id=None, node_id=None, state=None, **_options):
        deployment_id = deployment_id or ctx.deployment.id
        return [
            Record(
                id=one["id"],
                node_id=one["nodeId"],
                deployment_id=deployment_id,
                state=one["state"],
                runtime_properties=one["runtimeProperties"],
                relationships=[
                    {"type": link["type"], "target_name": link["target"], "target_id": link["targetId"]}
                    for link in one["relationships"]
                ],
            )
            for one in _bridge.call("instances", id=deployment_id)
            if node_id in (None, one["nodeId"]) and state in (None, one["state"])
        ]

    def get(self, node_instance_id, **_options):
        return _found(next((one for one in self.list() if one.id == node_instance_id), None), node_instance_id)


class _Nodes(_Collection):
    def get(self, deployment_id, node_id, **_options):
        instances = _Node_Instances().list(node_id=node_id) if deployment_id == ctx.deployment.id else []
        return Record(_bridge.call("node", id=_found(next(iter(instances), None), "Node " + node_id).id))


class _Client(_Collection):
    manager = _Manager()
    secrets = _Secrets()
    deployments = _Deployments()
    node_instances = _Node_Instances()
    nodes = _Nodes()


def get_rest_client(*_args, **_options):
    return _Client()
