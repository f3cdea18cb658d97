import assert from "node:assert/strict";
import { test } from "node:test";
import { Backend } from "../../../harness/gen/paddock/v1/engine_pb.js";
import { Kind } from "../../../harness/src/base/failure.ts";
import { loadAdapter } from "../../../harness/src/engines/adapters.ts";
import { chooseBuild } from "../../../harness/src/job/choose-build.ts";
import { assertFails } from "../support.ts";
import { engineBuild, pageJob } from "./scripted-job.ts";

function choose(fields: object, needsMet = ["jspi", "shared-memory"]) {
  return chooseBuild(pageJob(fields), new Set(needsMet)).bundleSha256;
}

test("the first build that the browser can run is taken", () => {
  const engineBuilds = [engineBuild("jspi", { needs: ["jspi"] }), engineBuild("asyncify")];
  assert.equal(choose({ engineBuilds }), "jspi-hash");
  assert.equal(choose({ engineBuilds }, []), "asyncify-hash");
});

test("a browser without JSPI is told how to get a build", async () => {
  const work = (engineVersion: string) => () =>
    choose({ engineBuilds: [engineBuild("jspi", { adapter: "llama.cpp", engineVersion })] }, []);
  await assertFails(work("v0.9.0"), Kind.NO_USABLE_BUILD, /run `wasm\/build\.sh asyncify`/);
  await assertFails(work("v0.9.0-tuned+ab"), Kind.NO_USABLE_BUILD, /build\.sh --tuned asyncify`/);
});

test("one thread never stands in for several", async () => {
  const work = () => choose({ backend: Backend.CPU, threads: 4 });
  await assertFails(work, Kind.NO_USABLE_BUILD, /can't use 4 threads/);
});

test("a build needs the job's backend", async () => {
  const work = () => choose({ engineBuilds: [engineBuild("jspi", { backends: [Backend.CPU] })] });
  await assertFails(work, Kind.NO_USABLE_BUILD, /no WEBGPU backend/);
});

test("a build is passed over where the browser lacks what it needs", async () => {
  const simd = engineBuild("simd", { needs: ["shared-memory"], maxThreads: 8 });
  const job = {
    engineBuilds: [simd, engineBuild("jspi", { needs: ["jspi"] })],
    backend: Backend.CPU,
  };
  assert.equal(choose(job), "simd-hash");
  assert.equal(choose(job, ["jspi"]), "jspi-hash");
  const work = () => choose({ ...job, threads: 2 }, ["jspi"]);
  await assertFails(work, Kind.UNSPECIFIED, /no shared memory/);
});

test("a text prompt is not asked of the browser", () => {
  const engineBuilds = [engineBuild("asyncify", { needs: ["text-prompt"] })];
  assert.equal(choose({ engineBuilds }, []), "asyncify-hash");
});

test("an adapter is found by its folder's name", async () => {
  assert.equal((await loadAdapter("wllama", "/")).startsWorker, true);
  await assertFails(() => loadAdapter("other", "/"), Kind.NO_USABLE_BUILD, /no adapter "other"/);
});
