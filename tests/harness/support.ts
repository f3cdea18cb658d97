import assert from "node:assert/strict";
import { describeFailure, type Kind } from "../../harness/src/base/failure.ts";

/** Asserts that `work` fails, and that the agent would be told this about it. */
export async function assertFails(work: () => unknown, kind: Kind, message: RegExp, status = 0) {
  await assert.rejects(
    async () => work(),
    (error) => {
      const failure = describeFailure(error);
      assert.match(failure.message, message);
      assert.equal(failure.kind, kind);
      assert.equal(failure.httpStatus, status);
      return true;
    },
  );
}
