"""Sending one file to the lab, from where an earlier try ended."""

import logging
from collections.abc import Iterator
from pathlib import Path

import grpc

from paddock.v1.artifact_pb2 import Artifact
from paddock.v1.lab_pb2 import GetUploadRequest, UploadArtifactRequest
from paddock.v1.lab_pb2_grpc import LabServiceStub
from paddock_api.retry import Retry

_CHUNK_BYTES = 1 << 20

_log = logging.getLogger(__name__)


def upload(stub: LabServiceStub, retry: Retry, path: Path, artifact: Artifact) -> None:
    """Send the part of the file that the lab lacks, which may be none."""
    furthest = 0

    def send() -> None:
        nonlocal furthest
        kept = stub.GetUpload(GetUploadRequest(sha256=artifact.sha256)).received_bytes
        if kept == 0 and _has(stub, artifact):
            return
        _log.info("uploading %s, from byte %d of %d", path, kept, artifact.size_bytes)
        if kept > furthest:
            furthest = kept
            retry.note_progress()
        try:
            stub.UploadArtifact(_parts(path, artifact, kept))
        except grpc.RpcError as error:
            # What the lab had kept may be what was wrong.
            if error.code() != grpc.StatusCode.DATA_LOSS or kept == 0:
                raise
            stub.UploadArtifact(_parts(path, artifact, 0))

    retry.run(send)


def _has(stub: LabServiceStub, artifact: Artifact) -> bool:
    # With the content behind it, megabytes would be on their way before the lab's early answer.
    try:
        stub.UploadArtifact(iter([UploadArtifactRequest(artifact=artifact)]))
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.UNAVAILABLE:
            raise
        return False
    return True


def _parts(path: Path, artifact: Artifact, offset: int) -> Iterator[UploadArtifactRequest]:
    yield UploadArtifactRequest(artifact=artifact, offset=offset)
    with path.open("rb") as file:
        file.seek(offset)
        while data := file.read(_CHUNK_BYTES):
            yield UploadArtifactRequest(data=data)
