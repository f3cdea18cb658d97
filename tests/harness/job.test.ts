import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { Backend } from "../../harness/gen/paddock/v1/engine_pb.js";
import { Kind } from "../../harness/src/failure.ts";
import { type FakeDevice, FakeOutOfMemoryError, installWebGpu } from "./fake-webgpu.ts";
import { type Script, scriptedJob } from "./scripted-job.ts";
import { assertFails } from "./support.ts";

const submit = (device: FakeDevice) => device.queue.submit([]);

async function assertNoFigure(script: Script, kind: Kind, message: RegExp) {
  const job = scriptedJob(script);
  await assertFails(job.run, kind, message);
  assert.ok(!job.outline().includes("run"));
  return job.outline();
}

beforeEach(() => installWebGpu({}));

test("each phase is reported as it starts", async () => {
  const job = scriptedJob({ decode: submit });
  await job.run();
  assert.deepEqual(job.outline(), [
    ...["PROBE 0", "environment", "COMPILE 0", "engine", "LOAD 0", "model"],
    ...["DEPTH 1", "PREFILL 1", "DECODE 1", "run", "DEPTH 2", "PREFILL 2", "DECODE 2", "run"],
  ]);
  assert.equal(job.sent.find((event) => event.case === "model")?.value.formattedPrompt, "<Hi>");
});

test("a run counts its own submissions, without those that filled the depth", async () => {
  const job = scriptedJob({ decode: submit });
  await job.run();
  const runs = job.sent.filter((event) => event.case === "run");
  assert.deepEqual(
    runs.map(({ value }) => value.gpuSubmissions),
    [1, 1],
  );
});

for (const [name, adapter, message] of [
  ["no adapter", null, /no WebGPU adapter/],
  ["an adapter without shader-f16", { features: [] }, /lacks shader-f16/],
  ["a fallback adapter", { info: { isFallbackAdapter: true } }, /allow_software_gpu/],
  ["a known software renderer", { info: { architecture: "swiftshader" } }, /software renderer/],
] satisfies [string, Parameters<typeof installWebGpu>[0], RegExp][]) {
  test(`${name} fails a WebGPU job before anything is fetched`, async () => {
    installWebGpu(adapter);
    const outline = await assertNoFigure({ decode: submit }, Kind.NO_USABLE_GPU, message);
    assert.deepEqual(outline, ["PROBE 0", "environment"]);
  });
}

test("a browser without WebGPU fails a WebGPU job", async () => {
  Object.assign(navigator, { gpu: undefined });
  await assertNoFigure({}, Kind.NO_USABLE_GPU, /has no WebGPU/);
});

test("a software adapter that the campaign allows is used, and reported as one", async () => {
  installWebGpu({ info: { isFallbackAdapter: true } });
  const job = scriptedJob({ decode: submit, allowSoftwareGpu: true });
  await job.run();
  const environment = job.sent.find((event) => event.case === "environment");
  assert.equal(environment?.value.adapter?.software, true);
});

test("a WebGPU job with no layer on the GPU gives no figure", async () => {
  await assertNoFigure({ gpuLayers: 0, decode: submit }, Kind.NO_USABLE_GPU, /none of the 3/);
});

test("a WebGPU run that submits nothing gives no figure", async () => {
  await assertNoFigure({}, Kind.NO_USABLE_GPU, /submitted no work/);
});

test("a CPU run that uses the GPU gives no figure", async () => {
  await assertNoFigure({ backend: Backend.CPU, decode: submit }, Kind.UNSPECIFIED, /CPU alone/);
});

test("a validation error that arrives after the last token still voids the run", async () => {
  const decode = (device: FakeDevice) => device.raise(new Error("invalid bind group"));
  await assertNoFigure({ decode }, Kind.UNSPECIFIED, /invalid bind group/);
});

test("the GPU running out of memory is reported as that", async () => {
  const decode = (device: FakeDevice) => device.raise(new FakeOutOfMemoryError("no room"));
  await assertNoFigure({ decode }, Kind.OUT_OF_MEMORY, /no room/);
});

test("a lost device voids the run", async () => {
  const decode = (device: FakeDevice) => device.lose({ reason: "unknown", message: "reset" });
  await assertNoFigure({ decode }, Kind.GPU_DEVICE_LOST, /lost \(unknown\): reset/);
});
