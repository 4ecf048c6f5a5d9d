"""Calls the operation's worker."""
import json
import os

from cloudify.exceptions import NonRecoverableError

try:
    from http.client import HTTPConnection
except ImportError:
    from httplib import HTTPConnection

# Read at once, since plugins clear and rebuild their environment.
_URL = os.environ.get("CTX_SOCKET_URL")


def _as_text(value):
    if isinstance(value, bytes):
        return value.decode("utf-8")
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise NonRecoverableError("A {0} cannot be stored, since it is not JSON.".format(type(value).__name__))


def dumps(value, lenient=False):
    return json.dumps(value, default=repr if lenient else _as_text)


def call(call_name, lenient=False, **given):
    if not _URL:
        raise NonRecoverableError("CTX_SOCKET_URL is not set, so this is no operation.")
    authority, token = _URL[len("http://"):].split("/")
    connection = HTTPConnection(authority)
    try:
        connection.request("POST", "/{0}/python".format(token), dumps({"name": call_name, "given": given}, lenient))
        response = connection.getresponse()
        if response.status != 200:
            raise NonRecoverableError("The manager refused: {0}.".format(response.reason))
        reply = json.loads(response.read().decode("utf-8"))
    finally:
        connection.close()
    if "error" in reply:
        raise NonRecoverableError(reply["error"])
    return reply["result"]
