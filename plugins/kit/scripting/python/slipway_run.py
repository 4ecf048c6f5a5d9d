"""Runs a script, or a plugin's task, inside an operation: `slipway_run.py script FILE` or `slipway_run.py task`."""
import importlib
import runpy
import signal
import sys
import traceback

from cloudify import _bridge, state
from cloudify.exceptions import NonRecoverableError, OperationRetry


def run_script(context, path):
    sys.argv = [path]
    state.ctx_parameters["ctx"] = context
    runpy.run_path(path, run_name="__main__")


def run_task(context):
    importlib.import_module("cloudify._absent").stand_in()
    module, _, name = context.task_name.rpartition(".")
    try:
        task = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        traceback.print_exc()
        raise NonRecoverableError("The wagon cannot load {0}: {1}".format(context.task_name, error))
    return task(**dict(state.ctx_parameters, ctx=context))


def outcome_of(error):
    if not isinstance(error, OperationRetry):
        traceback.print_exc()
    is_cloudifys = type(error).__module__.startswith("cloudify")
    message = u"{0}".format(error) if is_cloudifys else u"{0}: {1}".format(type(error).__name__, error)
    for cause in getattr(error, "causes", None) or []:
        message += u"\nCaused by: {0}".format(cause.get("message") if isinstance(cause, dict) else cause)
    if isinstance(error, (NonRecoverableError, SyntaxError)):
        return {"kind": "abort", "message": message}
    return {"kind": "retry", "message": message, "afterSeconds": getattr(error, "retry_after", None)}


def main(kind, *arguments):
    # So that a timeout still saves the ids of what has been made.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    context = state.current_ctx.get_ctx()
    context._is_supervised = True
    try:
        try:
            value = {"script": run_script, "task": run_task}[kind](context, *arguments)
        except SystemExit as leaving:
            if leaving.code:
                raise
            value = None
        finally:
            context._send_changes()
        outcome = context._outcome or {"kind": "return", "value": value}
    except Exception as error:
        is_settled = context._outcome and context._outcome["kind"] != "return"
        outcome = context._outcome if is_settled else outcome_of(error)
    if outcome != {"kind": "return", "value": None}:
        _bridge.call("conclude", lenient=True, outcome=outcome)


if __name__ == "__main__":
    main(*sys.argv[1:])
