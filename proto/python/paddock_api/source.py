"""A campaign file, with the prompts and models that it names by path.

Only the lab interprets the file and its overrides. Asked for a plan, it names the first path that
it lacks, so the client adds that one and asks again.
"""

import codecs
import hashlib
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from paddock.v1.artifact_pb2 import Artifact
from paddock.v1.lab_pb2 import CampaignFile
from paddock_api.errors import PaddockError
from paddock_api.model_files import MLC_CONFIG, model_files

# The words of coordinator/campaign/spec/campaign_file.cc and coordinator/models/local_models.cc.
_LACKS_PROMPT = re.compile(r'(.*?): `prompt_file` is "(.*)"; give its content in prompt_files')
_LACKS_MODEL = re.compile(r'(.*?): `model` "(.*)" is a path; list its files in local_models')

# Well past the lab's own limits, which it explains itself, and within the size of a message.
_MAX_TEXT_BYTES = 8 << 20


class Source:
    def __init__(self, path: Path, overrides: Sequence[str]) -> None:
        self._folder = path.parent
        self._paths: dict[tuple[str, str], Path] = {}
        self.file = CampaignFile(name=str(path), content=_read_text(path), overrides=overrides)

    def supply(self, refusal: str) -> bool:
        """Add what the lab says that it lacks. False if it has refused for another reason."""
        lacking = _LACKS_PROMPT.fullmatch(refusal) or _LACKS_MODEL.fullmatch(refusal)
        if not lacking:
            return False
        place, reference = lacking.groups()
        in_file = not place.startswith("--set ")
        try:
            path = self._locate(reference, in_file)
            if lacking.re is _LACKS_PROMPT and reference not in self.file.prompt_files:
                self.file.prompt_files[reference] = _read_text(path)
            elif lacking.re is _LACKS_MODEL and reference not in self.file.local_models:
                self._add_model(reference, path)
            else:
                return False
        except PaddockError as error:
            raise PaddockError(f"{place}: {error}") from None
        except OSError as error:
            base = "the campaign file" if in_file else "the current folder"
            raise PaddockError(
                f"{place}: `model` needs the file {error.filename}, which can't be read "
                f"({error.strerror}); a path is relative to {base}, and a hub model starts with hf:"
            ) from None
        return True

    def hash_models(self) -> list[tuple[Path, Artifact]]:
        """Fill in the models' hashes, which takes a while, and give the files to upload."""
        hashes = {path: _sha256(path) for path in set(self._paths.values())}
        uploads = {}
        for reference, model in sorted(self.file.local_models.items()):
            for artifact in model.files:
                path = self._paths[reference, artifact.name]
                artifact.sha256 = hashes[path]
                uploads[artifact.sha256] = (path, artifact)
        return list(uploads.values())

    def _locate(self, reference: str, in_file: bool) -> Path:
        # The lab's word alone must not be enough to get a file of this computer.
        written = [*_strings(tomllib.loads(self.file.content.decode())), *self.file.overrides]
        if not any(reference.removesuffix(f"/{MLC_CONFIG}") in text for text in written):
            raise PaddockError(f"the lab asks for {reference!r}, which the campaign doesn't spell")
        if reference.startswith("~/"):
            return Path.home() / reference[2:]
        return self._folder / reference if in_file else Path(reference)

    def _add_model(self, reference: str, named: Path) -> None:
        for name, path in model_files(named).items():
            with path.open("rb") as file:
                size = file.seek(0, 2)
            self.file.local_models[reference].files.add(name=name, size_bytes=size)
            self._paths[reference, name] = path


def _read_text(path: Path) -> bytes:
    """Give a user's text in UTF-8, without the byte order mark that Windows's programs add."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_TEXT_BYTES)
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return content.decode("utf-16").encode()
    except OSError as error:
        raise PaddockError(f"can't read {path}: {error.strerror}") from None
    except UnicodeError:
        raise PaddockError(f"can't read {path}: it is broken UTF-16; save it as UTF-8") from None
    return content.removeprefix(codecs.BOM_UTF8)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
