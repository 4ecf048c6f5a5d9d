class NonRecoverableError(Exception):
    """Fails the operation, with no retry."""

    def __init__(self, *args, **details):
        Exception.__init__(self, *args)
        self.causes = details.get("causes") or []


class RecoverableError(Exception):
    """Has the operation tried again, after `retry_after` seconds if that is given."""

    def __init__(self, message="", retry_after=None, causes=None, **_details):
        Exception.__init__(self, message)
        self.retry_after = retry_after
        self.causes = causes or []


class OperationRetry(RecoverableError):
    pass


class HttpException(NonRecoverableError):
    def __init__(self, url, code, message, causes=None):
        NonRecoverableError.__init__(self, u"{0} ({1}): {2}".format(code, url, message), causes=causes)
        self.url, self.code, self.message = url, code, message


class CommandExecutionException(Exception):
    def __init__(self, command, error, output, code):
        Exception.__init__(self, u"{0} exited with status {1}: {2}".format(command, code, error))
        self.command, self.error, self.output, self.code = command, error, output, code


class TimeoutException(Exception):
    pass
