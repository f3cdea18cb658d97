"""Prints the margins by which onnxruntime would have chosen otherwise than a run's tokens.

Usage: onnx_greedy.py GRAPH PROMPT_IDS TOKEN_IDS, with each list as JSON.
"""

import json
import sys

import numpy as np
import onnxruntime

graph, prompt, tokens = sys.argv[1], json.loads(sys.argv[2]), json.loads(sys.argv[3])
session = onnxruntime.InferenceSession(graph)
ids = np.array([prompt + tokens[:-1]], dtype=np.int64)
feed: dict[str, object] = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
for value in session.get_inputs():
    if value.name.startswith("past"):
        feed[value.name] = np.zeros((1, value.shape[1], 0, value.shape[3]), dtype=np.float32)
logits = session.run(["logits"], feed)[0][0, len(prompt) - 1 :]
print([float(row.max() - row[token]) for row, token in zip(logits, tokens, strict=True)])
