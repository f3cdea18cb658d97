"""The client's one error."""

import grpc


class PaddockError(Exception):
    """The lab refused or stayed away, or a file here can't be used. `code` tells them apart."""

    def __init__(
        self, message: str, code: grpc.StatusCode = grpc.StatusCode.INVALID_ARGUMENT
    ) -> None:
        super().__init__(message)
        self.code = code
