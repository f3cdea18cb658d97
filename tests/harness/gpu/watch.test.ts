import assert from "node:assert/strict";
import { test } from "node:test";
import { Kind } from "../../../harness/src/base/failure.ts";
import { GpuWatch } from "../../../harness/src/gpu/watch.ts";
import { assertFails } from "../support.ts";
import { installWebGpu, openDevice } from "./fake-webgpu.ts";

test("giving the device back is no fault", async () => {
  installWebGpu({});
  const watch = new GpuWatch(() => {});
  watch.install();
  const device = await openDevice();
  watch.destroyDevices();
  await device.lost;
  assert.equal(device.destroyed, true);
  assert.equal(watch.fault, undefined);
});

test("a device that arrives after the job has ended is given back too", async () => {
  installWebGpu({});
  const watch = new GpuWatch(() => {});
  watch.install();
  const opening = openDevice();
  watch.destroyDevices();
  assert.equal((await opening).destroyed, true);
});

test("only the first fault is reported, since the rest follow from it", async () => {
  installWebGpu({});
  const faults: string[] = [];
  const watch = new GpuWatch((fault) => faults.push(fault.message));
  watch.install();
  const device = await openDevice();
  device.raise(new Error("first"));
  device.raise(new Error("second"));
  await watch.awaitFaults();
  assert.deepEqual(faults, ["Error: first"]);
});

test("textures count as GPU memory until they are destroyed", async () => {
  installWebGpu({});
  const watch = new GpuWatch(() => {});
  watch.install();
  const device = await openDevice();
  device.createTexture({ size: [4, 2], format: "rgba16float" }).destroy();
  assert.equal(watch.counts.peakBytes, 64);
  device.createTexture({ size: [4, 4], format: "r32uint" });
  device.createBuffer({ size: 10 });
  assert.equal(watch.counts.peakBytes, 74);
});

test("an engine can't open an adapter that the probe would have refused", async () => {
  installWebGpu({ info: { isFallbackAdapter: true } });
  new GpuWatch(() => {}).install({ features: [], allowSoftware: false });
  await assertFails(openDevice, Kind.NO_USABLE_GPU, /software renderer/);
});

test("an empty wait is prompted only for an engine that prompts its own", async () => {
  installWebGpu({});
  let prompted = 0;
  let answer = () => {};
  GPUQueue.prototype.submit = () => {
    prompted++;
    answer();
    return undefined;
  };
  GPUQueue.prototype.onSubmittedWorkDone = () =>
    new Promise((resolve) => {
      answer = () => resolve(undefined);
      setTimeout(answer, 1);
    });
  const watch = new GpuWatch(() => {});
  watch.install();
  const { queue } = await openDevice();
  await watch.timeEmptyWait();
  const unprompted = prompted;

  queue.onSubmittedWorkDone();
  queue.submit([]);
  queue.submit([]);
  prompted = 0;
  await watch.timeEmptyWait();
  assert.equal(prompted, 2 * unprompted);
  assert.equal(watch.counts.submissions, 0);
});
