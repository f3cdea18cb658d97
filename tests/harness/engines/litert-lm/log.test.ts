import assert from "node:assert/strict";
import { test } from "node:test";
import { cpuOperationsIn } from "../../../../harness/src/engines/litert-lm/log.ts";

test("the operations that the GPU refused are found in the log", () => {
  const created = "INFO: Created TensorFlow Lite XNNPACK delegate for CPU.";
  const refusal = [
    "ERROR: Following operations are not supported by GPU delegate:",
    "ZEROS_LIKE: Operation is not supported.",
    "25 operations will run on the GPU, and the remaining 4 operations will run on the CPU.",
  ];
  assert.deepEqual(cpuOperationsIn([...refusal, created, ...refusal]), ["ZEROS_LIKE"]);
  assert.deepEqual(cpuOperationsIn([created]), []);
});
