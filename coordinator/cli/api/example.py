"""Print a campaign's warm figures. Usage: python example.py [CAMPAIGN]"""

import sys
from pathlib import Path

from paddock_api import PaddockError, connect

SHOWN = ["device_class", "workload", "arm", "quant", "regime", "n", "decode_tok_s"]


def printable(cell: object) -> object:
    """Spell out what a terminal would obey, since whoever runs a device chooses its names."""
    return repr(cell) if isinstance(cell, str) and not cell.isprintable() else cell


def main(campaign: str) -> None:
    try:
        results = connect(Path(__file__).parent, patience=0).results(campaign, regimes="warm")
    except PaddockError as error:
        sys.exit(f"{error.code.name}: {printable(str(error))}")
    print(results[[*SHOWN, "failures", "flags"]].map(printable).to_string(index=False))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
