import assert from "node:assert/strict";
import { test } from "node:test";
import { Backend } from "../../harness/gen/paddock/v1/engine_pb.js";
import { chooseBuild } from "../../harness/src/engines/choose-build.ts";
import { Kind } from "../../harness/src/failure.ts";
import { engineBuild, pageJob, scriptedAdapters } from "./scripted-job.ts";
import { assertFails } from "./support.ts";

function choose(fields: object, jspiAvailable = true) {
  return chooseBuild(pageJob(fields), scriptedAdapters(), jspiAvailable).bundleSha256;
}

test("the first build that the browser can run is taken", () => {
  const engineBuilds = [engineBuild("jspi"), engineBuild("asyncify")];
  assert.equal(choose({ engineBuilds }, true), "jspi-hash");
  assert.equal(choose({ engineBuilds }, false), "asyncify-hash");
});

test("a browser without JSPI is told how to get a build", async () => {
  const work = () => choose({ engineBuilds: [engineBuild("jspi")] }, false);
  await assertFails(work, Kind.NO_USABLE_BUILD, /run `wasm\/build\.sh asyncify`/);
});

test("one thread never stands in for several", async () => {
  const work = () => choose({ backend: Backend.CPU, threads: 4 });
  await assertFails(work, Kind.NO_USABLE_BUILD, /can't use 4 threads/);
});

test("a build needs its adapter and the job's backend", async () => {
  const engineBuilds = [
    engineBuild("jspi", { adapter: "other" }),
    engineBuild("jspi", { backends: [Backend.CPU] }),
  ];
  const work = () => choose({ engineBuilds });
  await assertFails(work, Kind.NO_USABLE_BUILD, /no adapter "other".*no WEBGPU backend/);
});
