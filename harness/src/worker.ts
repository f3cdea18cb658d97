// The worker that runs one job, and sees to it that the job ends with exactly one last event.

import { fromBinary } from "@bufbuild/protobuf";
import { PageJobSchema } from "../gen/paddock/v1/page_pb.js";
import { describeFailure, onUncaught } from "./base/failure.ts";
import { loadAdapter } from "./engines/adapters.ts";
import { GpuWatch } from "./gpu/watch.ts";
import { ConsoleRelay } from "./job/console-relay.ts";
import { EventStream, type JobOrder } from "./job/events.ts";
import { runJob } from "./job/job.ts";
import { StartUpClock } from "./job/start-up.ts";

const events = new EventStream((message) => postMessage(message));
const gpu = new GpuWatch(fail);
let failing = false;

async function fail(error: unknown): Promise<void> {
  if (failing) return;
  failing = true;
  // A fault of the GPU often shows first as the engine's abort, and is the better evidence.
  await gpu.awaitFaults();
  await gpu.destroyDevices();
  events.send({ case: "failure", value: describeFailure(gpu.fault ?? error) });
}

async function work(order: JobOrder): Promise<void> {
  const job = fromBinary(PageJobSchema, new Uint8Array(order.job));
  const startUp = new StartUpClock(order.openedAt - performance.timeOrigin);
  await runJob(job, { loadAdapter, events, gpu, startUp, fail });
  if (failing) return;
  await gpu.destroyDevices();
  events.send({ case: "finished", value: {} });
}

new ConsoleRelay((line) => events.send({ case: "console", value: line })).capture(console);
onUncaught(fail);
addEventListener("message", ({ data }: MessageEvent<JobOrder | "stop">) => {
  if (data === "stop") {
    gpu.destroyDevices().then(() => close());
  } else {
    work(data).catch(fail);
  }
});
