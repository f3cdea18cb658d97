"""From a campaign file to a campaign in the lab: plan, upload and submit."""

import hashlib
import json
import secrets
from contextlib import suppress
from pathlib import Path

import grpc
from google.protobuf.json_format import MessageToDict

from paddock.v1.lab_pb2 import CampaignFile, Plan, PlanCampaignRequest, SubmitCampaignRequest
from paddock.v1.lab_pb2_grpc import LabServiceStub
from paddock_api.errors import PaddockError
from paddock_api.retry import Retry
from paddock_api.source import Source
from paddock_api.upload import upload

_CODES = {code.value[0]: code for code in grpc.StatusCode}


def submit(stub: LabServiceStub, retry: Retry, source: Source, key: str | None) -> int:
    plan = _complete(stub, retry, source)
    uploads = source.hash_models()
    request = SubmitCampaignRequest(
        file=source.file, key=_wire_key(key, source.file) if key else secrets.token_hex(16)
    )
    if plan.HasField("refusal"):
        # A lab that would refuse the campaign now may have taken it earlier.
        with suppress(PaddockError):
            return retry.run(lambda: _store(stub, request))
        raise PaddockError(plan.refusal.message, _CODES[plan.refusal.code])
    for path, artifact in uploads:
        upload(stub, retry, path, artifact)
    return retry.run(lambda: _store(stub, request))


def _complete(stub: LabServiceStub, retry: Retry, source: Source) -> Plan:
    while True:
        try:
            return retry.run(lambda: _plan(stub, source.file))
        except PaddockError as error:
            if not source.supply(str(error)):
                raise


def _plan(stub: LabServiceStub, file: CampaignFile) -> Plan:
    call = stub.PlanCampaign(PlanCampaignRequest(file=file))
    try:
        plan: Plan = next(part.plan for part in call if part.HasField("plan"))
    finally:
        # Every job would follow.
        call.cancel()
    return plan


def _store(stub: LabServiceStub, request: SubmitCampaignRequest) -> int:
    events = stub.SubmitCampaign(request)
    campaign: int = next(event.campaign_id for event in events if event.HasField("campaign_id"))
    return campaign


def _wire_key(key: str, file: CampaignFile) -> str:
    # With the files in it, a key that is used again never gives the results of other files.
    fields = MessageToDict(file) | {"name": Path(file.name).name}
    return hashlib.sha256(json.dumps([key, fields], sort_keys=True).encode()).hexdigest()[:32]
