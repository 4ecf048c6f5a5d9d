import logging
import random
import string
import sys
import traceback

from cloudify.logs import init_cloudify_logger
from cloudify.state import ctx


def exception_to_error_cause(exception, tb):
    told = "".join(traceback.format_exception(type(exception), exception, tb))
    return {"message": u"{0}".format(exception), "type": type(exception).__name__, "traceback": told}


def get_tenant_name():
    return ctx.tenant_name


def id_generator(size=6, chars=string.ascii_uppercase + string.digits):
    return "".join(random.SystemRandom().choice(chars) for _ in range(size))


def setup_logger(logger_name, logger_level=logging.INFO, **_options):
    return init_cloudify_logger(logging.StreamHandler(sys.stdout), logger_name, logger_level)
