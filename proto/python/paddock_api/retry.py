"""Repeating a call while the lab is away."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

import grpc

from paddock_api.errors import PaddockError

T = TypeVar("T")

# A coordinator that is stopping cancels its open calls.
_AWAY = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_PAUSE_S = 0.5

_log = logging.getLogger(__name__)


class Retry:
    """Repeats calls until the lab has been away for `patience` seconds on end."""

    def __init__(self, address: str, patience: float) -> None:
        self._address = address
        self._patience = patience
        self._away_since: float | None = None

    def note_progress(self) -> None:
        """Count the next outage as a new one, though the call has not ended."""
        self._away_since = None

    def run(self, call: Callable[[], T]) -> T:
        self.note_progress()
        while True:
            try:
                return call()
            except grpc.RpcError as error:
                if error.code() not in _AWAY:
                    raise PaddockError(error.details(), error.code()) from None
                self._pause(f"the lab at {self._address} is unavailable ({error.details()})")

    def _pause(self, reason: str) -> None:
        now = time.monotonic()
        since = now if self._away_since is None else self._away_since
        if now - since >= self._patience:
            raise PaddockError(
                f"{reason}; check that `paddock serve` runs there, and that your certificate is "
                "that lab's and has not expired",
                grpc.StatusCode.UNAVAILABLE,
            ) from None
        if self._away_since is None:
            _log.warning("%s; trying again", reason)
        self._away_since = since
        time.sleep(_PAUSE_S)
