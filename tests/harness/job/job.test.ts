import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { Backend } from "../../../harness/gen/paddock/v1/engine_pb.js";
import { Kind } from "../../../harness/src/base/failure.ts";
import { sleep } from "../../../harness/src/base/timing.ts";
import { type FakeDevice, FakeOutOfMemoryError, installWebGpu } from "../gpu/fake-webgpu.ts";
import { assertFails } from "../support.ts";
import { type Script, scriptedJob } from "./scripted-job.ts";

const submit = (device: FakeDevice) => device.queue.submit([{} as GPUCommandBuffer]);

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
    "model",
  ]);
  assert.equal(job.sent.find((event) => event.case === "model")?.value.formattedPrompt, "<Hi>");
});

test("a run counts its own submissions, without those that filled the depth", async () => {
  const job = scriptedJob({ decode: submit, refills: true });
  await job.run();
  const runs = job.sent.filter((event) => event.case === "run");
  assert.deepEqual(
    runs.map(({ value }) => value.gpuSubmissions),
    [1, 1],
  );
});

test("only the first run has the time since the page was opened", async () => {
  const job = scriptedJob({ decode: submit });
  await job.run();
  const [first, second] = job.sent.filter((event) => event.case === "run");
  assert.ok((first?.value.startupMs ?? 0) >= 990);
  assert.equal(second?.value.startupMs, undefined);
});

test("a job counts each run's waits, and times one that has no work to wait for", async () => {
  GPUQueue.prototype.onSubmittedWorkDone = () => sleep(30).then(() => undefined);
  const decode = (device: FakeDevice) => {
    submit(device);
    device.queue.onSubmittedWorkDone();
    device.createBuffer({ size: 4 }).mapAsync(1);
  };
  const job = scriptedJob({ decode });
  await job.run();
  assert.equal(job.sent.findLast((event) => event.case === "run")?.value.gpuWaits, 2);
  assert.ok((job.sent.findLast((event) => event.case === "model")?.value.emptyWaitMs ?? 0) >= 25);
});

test("what the engine chose by itself is sent after the runs, with all else of the model", async () => {
  const job = scriptedJob({ decode: submit });
  await job.run();
  assert.partialDeepStrictEqual(job.sent.at(-1)?.value, {
    gpuLayers: 3,
    flashAttention: false,
    cpuOperations: ["SSM_SCAN"],
    knowsCpuOperations: true,
  });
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

test("without timestamps a job has no shares, and a profile fails at once", async () => {
  const job = scriptedJob({ decode: submit });
  await job.run();
  assert.deepEqual(job.sent.findLast((event) => event.case === "model")?.value.tokenSplits, []);
  const outline = await assertNoFigure({ profile: true }, Kind.NO_USABLE_GPU, /timestamp-query/);
  assert.deepEqual(outline, ["PROBE 0", "environment"]);
});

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

test("a run gives the most that was in GPU buffers at one time", async () => {
  const decode = (device: FakeDevice) => {
    device.createBuffer({ size: 100 });
    const scratch = device.createBuffer({ size: 30 });
    scratch.destroy();
    scratch.destroy();
    submit(device);
  };
  const job = scriptedJob({ decode });
  await job.run();
  const runs = job.sent.filter((event) => event.case === "run");
  assert.deepEqual(
    runs.map(({ value }) => value.gpuBufferBytes),
    [130n, 230n],
  );
});

test("a buffer over the device's limit is out of memory", async () => {
  const decode = (device: FakeDevice) => device.createBuffer({ size: 1001 });
  await assertNoFigure({ decode }, Kind.OUT_OF_MEMORY, /1001 bytes is over the device's limit/);
});

test("a job with a baseline times nothing, and sends the choices once", async () => {
  const job = scriptedJob({ decode: submit, baseline: { tokenIds: [7, 8] } });
  await job.run();
  assert.deepEqual(job.outline(), [
    ...["PROBE 0", "environment", "COMPILE 0", "engine", "LOAD 0", "model"],
    ...["FORCED_DECODE 0", "forcedDecoding"],
  ]);
  assert.deepEqual(job.sent.at(-1)?.value, {
    topTokenIds: [7, 8],
    margins: [0, 0],
    gpuSubmissions: 1,
  });
});

test("forced decoding needs the same proof of the backend as a run", async () => {
  const baseline = { tokenIds: [7, 8] };
  const idle = scriptedJob({ baseline });
  await assertFails(idle.run, Kind.NO_USABLE_GPU, /forced decoding submitted no work/);

  const decode = (device: FakeDevice) => device.raise(new Error("invalid bind group"));
  const faulty = scriptedJob({ baseline, decode });
  await assertFails(faulty.run, Kind.UNSPECIFIED, /invalid bind group/);
  assert.ok(![...idle.outline(), ...faulty.outline()].includes("forcedDecoding"));
});

test("Firefox gets time to finish starting before anything is timed", async (t) => {
  t.mock.getter(
    Object.getPrototypeOf(navigator),
    "userAgent",
    () => "Gecko/20100101 Firefox/153.0",
  );
  const job = scriptedJob({ decode: submit });
  const finished = job.run();
  await sleep(300);
  assert.ok(!job.outline().includes("COMPILE 0"));
  await finished;
  assert.ok(job.outline().includes("run"));
});
