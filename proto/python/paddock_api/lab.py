"""What a program asks of a lab."""

import logging
import math
import time
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

import grpc
import pandas as pd

from paddock.v1 import lab_pb2, results_pb2
from paddock.v1.enrolment_pb2 import Credentials
from paddock.v1.filter_pb2 import RowFilter
from paddock.v1.lab_pb2_grpc import LabServiceStub
from paddock_api import submission
from paddock_api.channel import open_channel
from paddock_api.credentials import default_folder, read_credentials
from paddock_api.errors import PaddockError
from paddock_api.frames import frame
from paddock_api.retry import Retry
from paddock_api.source import Source

Words = str | Sequence[str]

_log = logging.getLogger(__name__)


class Filters(TypedDict, total=False):
    """The lists of a RowFilter. Each takes one value, or several."""

    device_classes: Words
    arms: Words
    workloads: Words
    regimes: Words
    devices: Words
    statuses: Words
    models: Words
    quants: Words
    browsers: Words
    backends: Words
    engines: Words
    error_causes: Words


class Lab(LabServiceStub):
    """LabService's stub, with the usual tasks added.

    A `campaign` is an id, a name, NAME~1 for the one before, or empty for the newest.
    """

    def __init__(self, credentials: Credentials, patience: float) -> None:
        self._address = credentials.address
        self._patience = patience
        self._channel = open_channel(credentials)
        super().__init__(self._channel)  # type: ignore[no-untyped-call]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def submit(
        self, path: str | PathLike[str], *, overrides: Words = (), key: str | None = None
    ) -> int:
        """Upload a campaign file's local models, start the campaign, and give its id.

        Each override is KEY=VALUE, as `paddock run --set` takes it. A second call with the same
        `key`, files and overrides starts nothing, and gives the first one's id.
        """
        source = Source(Path(path).expanduser(), _listed(overrides))
        campaign = submission.submit(self, self._retry(), source, key)
        request = lab_pb2.GetCampaignRequest(campaign=str(campaign))
        for model in self._retry().run(lambda: self.GetCampaign(request)).campaign.models:
            if model.HasField("problem"):
                _log.warning("the arms of %s will fail: %s", model.reference, model.problem.detail)
        return campaign

    def wait(
        self, campaign: int | str = "", *, timeout: float | None = None
    ) -> lab_pb2.CampaignSummary:
        """Wait for the campaign's end, through any outage, and say how it ended.

        After `timeout` seconds it raises TimeoutError, and the campaign goes on.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        endless = math.isinf(deadline)
        request = lab_pb2.WatchCampaignRequest(campaign=str(campaign))
        retry = Retry(self._address, math.inf)

        def watch() -> lab_pb2.CampaignSummary:
            while (left := deadline - time.monotonic()) > 0:
                progress: lab_pb2.WatchCampaignResponse
                for progress in self.WatchCampaign(request, timeout=None if endless else left):
                    retry.note_progress()
                    if progress.finished:
                        return progress.summary
                    # A newer campaign may have taken the name by the next try.
                    if progress.HasField("summary"):
                        request.campaign = str(progress.summary.id)
            raise PaddockError("no time is left", grpc.StatusCode.DEADLINE_EXCEEDED)

        try:
            return retry.run(watch)
        except PaddockError as error:
            if error.code != grpc.StatusCode.DEADLINE_EXCEEDED:
                raise
            which = f"campaign {request.campaign}" if request.campaign else "the newest campaign"
            raise TimeoutError(f"{which} was not seen to end within {timeout} s") from None

    def results(self, campaign: int | str = "", **filters: Unpack[Filters]) -> pd.DataFrame:
        """Give a row for each device class, arm, workload and regime."""
        request = lab_pb2.StreamResultsRequest(campaign=str(campaign), filter=_filter(filters))
        messages = self._read(self.StreamResults, request)
        return frame(results_pb2.ResultRow, (each.row for each in messages))

    def runs(self, campaign: int | str = "", **filters: Unpack[Filters]) -> pd.DataFrame:
        """Give a row for each run, failed attempt and job not run."""
        request = lab_pb2.StreamRunsRequest(campaign=str(campaign), filter=_filter(filters))
        messages = self._read(self.StreamRuns, request)
        return frame(results_pb2.RunRecord, (each.record for each in messages))

    def failures(self, campaign: int | str = "", **filters: Unpack[Filters]) -> pd.DataFrame:
        """Give the failures, by cause."""
        request = lab_pb2.StreamFailuresRequest(campaign=str(campaign), filter=_filter(filters))
        messages = self._read(self.StreamFailures, request)
        return frame(results_pb2.FailureRow, (each.row for each in messages))

    def compare(
        self,
        campaign: int | str = "",
        *,
        baseline: str = "",
        against: int | str = "",
        threshold: float | None = None,
        metrics: Words = (),
        regime: str = "",
        **filters: Unpack[Filters],
    ) -> pd.DataFrame:
        """Compare each arm with its baseline. `threshold` is a fraction, such as 0.03."""
        request = lab_pb2.StreamComparisonsRequest(
            campaign=str(campaign),
            baseline=baseline,
            against=str(against),
            threshold=threshold,
            metrics=_listed(metrics),
            regime=regime,
            filter=_filter(filters),
        )
        messages = self._read(self.StreamComparisons, request)
        return frame(results_pb2.Comparison, (each.row for each in messages))

    def _retry(self) -> Retry:
        return Retry(self._address, self._patience)

    def _read(self, method: Any, request: object) -> list[Any]:
        return self._retry().run(lambda: list(method(request)))


def connect(folder: str | PathLike[str] | None = None, *, patience: float = 60) -> Lab:
    """Reach the lab of an API bundle's or a login's `folder`, by default that of `paddock login`.

    A task other than `wait` fails once the lab has been away for `patience` seconds.
    """
    chosen = default_folder() if folder is None else Path(folder).expanduser()
    return Lab(read_credentials(chosen), patience)


def _listed(words: Any) -> list[str]:
    # Protobuf would take a string for a list of letters.
    return [words] if isinstance(words, str) else list(words)


def _filter(filters: Filters) -> RowFilter:
    return RowFilter(**{name: _listed(words) for name, words in filters.items()})
