class CloudifyClientError(Exception):
    def __init__(self, message, server_traceback=None, status_code=-1, error_code=None):
        Exception.__init__(self, message)
        self.message, self.status_code, self.error_code = message, status_code, error_code
