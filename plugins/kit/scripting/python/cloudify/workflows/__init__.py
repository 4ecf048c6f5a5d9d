from cloudify.state import workflow_ctx as ctx, workflow_parameters as parameters  # noqa: F401
