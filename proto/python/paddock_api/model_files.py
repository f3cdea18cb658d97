"""Which files on this computer make a model.

The lab sees no folder of a client's, so this follows coordinator/models/formats/. It keeps their
order, on which a model's hash depends.
"""

import json
import re
from itertools import chain, count, takewhile
from pathlib import Path

from paddock_api.errors import PaddockError

MLC_CONFIG = "mlc-chat-config.json"
_MLC_INDEX = "tensor-cache.json"


def model_files(named: Path) -> dict[str, Path]:
    """Give each file by its name within the model, with the main one first."""
    if (named / MLC_CONFIG).exists():
        named /= MLC_CONFIG
    if named.is_dir():
        raise PaddockError(f"`model` is the folder {named}; name the model's main file in it")
    root = named.parent
    if named.name == MLC_CONFIG:
        names = _mlc(root)
    elif named.suffix == ".onnx":
        root = root.parent if root.name == "onnx" else root
        names = _onnx(root, named.relative_to(root).as_posix())
    elif split := re.fullmatch(r"(.*)-\d{5}-of-(?!0{5})(\d{5})\.gguf", named.name):
        stem, parts = split.groups()
        names = [f"{stem}-{part + 1:05}-of-{parts}.gguf" for part in range(int(parts))]
    else:
        names = [named.name]
    return {name: root / name for name in names}


def _present(root: Path, *names: str) -> list[str]:
    return [name for name in names if (root / name).exists()]


def _onnx(root: Path, graph: str) -> list[str]:
    data = chain([f"{graph}_data"], (f"{graph}_data_{part}" for part in count(1)))
    return [
        graph,
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        *_present(root, "generation_config.json", "chat_template.jinja", f"{graph}.data"),
        *takewhile(lambda name: (root / name).exists(), data),
    ]


def _mlc(root: Path) -> list[str]:
    index = root / _MLC_INDEX
    try:
        shards = [shard["dataPath"] for shard in json.loads(index.read_bytes())["records"]]
        # A downloaded model must not get other files of this computer uploaded.
        stray = [name for name in shards if Path(name).anchor or ".." in Path(name).parts]
    except (ValueError, LookupError, TypeError) as error:
        raise PaddockError(f"{index} is damaged: {error!r}") from None
    if stray:
        raise PaddockError(f"{index} lists {stray[0]!r}, which is no path within its folder")
    return [
        MLC_CONFIG,
        _MLC_INDEX,
        *shards,
        (_present(root, "tokenizer.json", "tokenizer.model") or ["tokenizer.json"])[0],
        *_present(root, "tokenizer_config.json", "chat_template.jinja"),
    ]
