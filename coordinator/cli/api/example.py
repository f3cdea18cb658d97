"""Print a campaign's warm figures. Usage: python example.py [CAMPAIGN]"""

import sys

import grpc

from paddock_api import connect, frame, lab_pb2, results_pb2

SHOWN = ["device_class", "workload", "arm", "quant", "regime", "n", "decode_tok_s"]


def printable(cell: object) -> object:
    """Spell out what a terminal would obey, since whoever runs a device chooses its names."""
    return repr(cell) if isinstance(cell, str) and not cell.isprintable() else cell


def main(campaign: str) -> None:
    request = lab_pb2.StreamResultsRequest(campaign=campaign, filter={"regimes": ["warm"]})
    try:
        rows = [response.row for response in connect().StreamResults(request)]
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {printable(error.details())}")
    table = frame(results_pb2.ResultRow, rows)[[*SHOWN, "failures", "flags"]]
    print(table.map(printable).to_string(index=False))


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
