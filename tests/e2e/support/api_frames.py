"""What must hold of the frames that the examples of docs/reference/api.md make."""

import pandas as pd


def check_frames(results: pd.DataFrame, runs: pd.DataFrame, devices: pd.DataFrame) -> None:
    failed, large, small = (row for _, row in results.iterrows())
    assert (large["decode_tok_s"], small["decode_tok_s"]) == (20.6, 30.6)
    assert failed[["decode_tok_s", "model_bytes", "webgpuAvailable", "started_at"]].isna().all()
    assert (failed["n"], failed["failures"], failed["error_causes"]) == (0, 1, ["out_of_memory"])

    dtypes = {
        "device": "string",
        "round": "Int64",
        "decode_tok_s": "float64",
        "energy_j": "float64",
        "model_bytes": "UInt64",
        "counted": "boolean",
        "started_at": "datetime64[us, UTC]",
    }
    assert runs.dtypes[list(dtypes)].astype(str).to_dict() == dtypes
    assert list(zip(runs["position"], runs["run"], strict=True)) == [
        (position, run) for position in range(1, 7) for run in range(1, 5)
    ]
    assert runs["energy_j"].isna().all()
    assert runs["started_at"][1] == pd.Timestamp("2026-03-01T12:00:02.25Z")
    assert (runs["device"][0], runs["webgpuAvailable"][0]) == ("007", False)
    assert list(devices["family"]) == ["linux"]
