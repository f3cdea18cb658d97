"""A Paddock lab from Python. Start with `connect`."""

from paddock.v1 import fleet_pb2, lab_pb2, results_pb2
from paddock_api.errors import PaddockError
from paddock_api.frames import frame
from paddock_api.lab import Filters, Lab, connect
from paddock_api.outcome import Outcome, check
from paddock_api.paging import pages

__all__ = [
    "Filters",
    "Lab",
    "Outcome",
    "PaddockError",
    "check",
    "connect",
    "fleet_pb2",
    "frame",
    "lab_pb2",
    "pages",
    "results_pb2",
]
