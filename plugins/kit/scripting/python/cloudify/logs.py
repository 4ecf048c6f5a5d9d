import logging

from cloudify import _bridge

_LEVELS = ((logging.ERROR, "error"), (logging.WARNING, "warning"), (logging.INFO, "info"), (0, "debug"))


class EventHandler(logging.Handler):
    def emit(self, record):
        level = next(name for least, name in _LEVELS if record.levelno >= least)
        _bridge.call("log", level=level, message=self.format(record))


def init_cloudify_logger(handler, logger_name, logging_level=logging.DEBUG):
    logger = logging.getLogger(logger_name)
    logger.setLevel(logging_level)
    logger.handlers = [handler]
    logger.propagate = False
    return logger
