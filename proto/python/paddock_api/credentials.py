"""The credentials of an API bundle or of `paddock login`."""

import os
from pathlib import Path

import grpc
from google.protobuf import json_format

from paddock.v1.enrolment_pb2 import Credentials
from paddock_api.errors import PaddockError


def default_folder() -> Path:
    """Give the folder that `paddock` uses without --data."""
    data = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (data if data.is_absolute() else Path.home() / ".local/share") / "paddock"


def read_credentials(folder: Path) -> Credentials:
    def read(name: str) -> str:
        return (folder / name).read_text(encoding="utf-8-sig")

    try:
        if (folder / "login.json").exists():
            return json_format.Parse(read("login.json"), Credentials(), ignore_unknown_fields=True)
        return Credentials(
            address=read("address").strip(),
            ca_certificate=read("ca.pem"),
            certificate=read("certificate.pem"),
            private_key=read("key.pem"),
        )
    except (OSError, UnicodeError, json_format.ParseError) as error:
        raise PaddockError(
            f"{folder} holds no login or API bundle that can be read ({error}); use "
            "`paddock login`, or name a folder from `paddock invite --bundle`",
            grpc.StatusCode.UNAUTHENTICATED,
        ) from None
