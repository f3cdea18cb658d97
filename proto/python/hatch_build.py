"""Compiles the .proto files in the folder above into the wheel, as the package paddock.v1."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class Dependencies(MetadataHookInterface):
    def update(self, project: dict[str, Any]) -> None:
        # Generated code refuses to load on a library that is older than its generator.
        project["dependencies"] = [
            f"grpcio>={metadata.version('grpcio-tools')}",
            f"protobuf>={metadata.version('protobuf')}",
            "protobuf>=6.33",
            "pandas>=2.1",
        ]


class Messages(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.output = TemporaryDirectory()
        protos = Path(self.root).parent
        command = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=."]
        command += [f"--{kind}_out={self.output.name}" for kind in ("python", "pyi", "grpc_python")]
        command += [f"paddock/v1/{path.name}" for path in protos.glob("paddock/v1/*.proto")]
        subprocess.run(command, cwd=protos, check=True)
        package = Path(self.output.name, "paddock")
        for marker in ("__init__.py", "v1/__init__.py", "py.typed"):
            (package / marker).touch()
        build_data["force_include"][str(package)] = "paddock"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.output.cleanup()
