"""Slipway's stand-in for the part of Cloudify's Python API that operations use. It runs on Python 2.7 and 3."""
from cloudify.state import ctx  # noqa: F401
