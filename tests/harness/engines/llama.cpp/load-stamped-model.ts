// Loads the stamped model with the real job logic and a real engine, and prints what it saw as
// JSON. It is a program of its own because Node has JSPI only behind a flag.
// Usage: load-stamped-model.ts VARIANT whole|split

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { EngineAdapter } from "../../../../harness/src/adapter-api.ts";
import llamaCpp from "../../../../harness/src/engines/llama.cpp/adapter.ts";
import { GpuWatch } from "../../../../harness/src/gpu/watch.ts";
import type { JobEvent } from "../../../../harness/src/job/events.ts";
import { runJob } from "../../../../harness/src/job/job.ts";
import { StartUpClock } from "../../../../harness/src/job/start-up.ts";
import { engineBuild, pageJob } from "../../job/scripted-job.ts";
import { installRecordingWebGpu } from "./recording-webgpu.ts";
import { stampedModel } from "./stamped-model.ts";

const [variant = "", layout] = process.argv.slice(2);
const build = process.env.PADDOCK_BUILD_DIR ?? join(import.meta.dirname, "../../../../build");
const bundle = join(build, "share/paddock/engines/llama.cpp", variant);
const files = stampedModel(layout === "split");
const gpu = installRecordingWebGpu();
const seen = {
  heapBytes: 0,
  cpuWeightBytes: 0,
  stretches: gpu.stretches,
  storageUsed: [] as string[],
  requests: 0,
  cacheableRequests: 0,
  fetchedBytes: 0,
  /** The most that had been fetched and was not yet on the GPU. */
  peakBytesInTab: 0,
};
export type Seen = typeof seen;

let body = Buffer.alloc(0);
async function answer(url: string, init?: RequestInit): Promise<Response> {
  const file = files[Number(url)];
  if (!file) {
    const headers = { "Content-Type": "application/wasm" };
    return new Response(readFileSync(new URL(url)), { headers });
  }
  const range = new Headers(init?.headers).get("Range")?.match(/\d+/g)?.map(Number);
  const [first = 0, last = file.size - 1] = range ?? [];
  const length = last + 1 - first;
  seen.requests++;
  if (init?.cache !== "no-store") seen.cacheableRequests++;
  seen.fetchedBytes += length;
  seen.peakBytesInTab = Math.max(seen.peakBytesInTab, seen.fetchedBytes - gpu.finishedBytes);

  if (body.length < length) body = Buffer.alloc(length);
  const bytes = body.subarray(0, length);
  file.fill(bytes, first);
  const stream = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes);
      controller.close();
    },
  });
  const headers = { "Content-Range": `bytes ${first}-${last}/${file.size}` };
  return new Response(stream, { status: 206, headers });
}
Object.assign(globalThis, { fetch: answer });

function watchStorage(owner: object, name: string): void {
  Object.defineProperty(owner, name, { get: () => void seen.storageUsed.push(name) });
}
watchStorage(navigator, "storage");
for (const name of ["caches", "indexedDB"]) watchStorage(globalThis, name);

const adapter: EngineAdapter = {
  ...llamaCpp,
  compile: (_, setup) => llamaCpp.compile(`${pathToFileURL(bundle)}/`, setup),
};
const job = pageJob({
  engineBuilds: [engineBuild(variant, { adapter: "real" })],
  modelFiles: files.map(({ size }, index) => ({
    file: { name: `part ${index}`, sizeBytes: BigInt(size) },
    source: { case: "agentUrl", value: `${index}` },
  })),
  workload: { input: { case: "promptTokens", value: 1 }, depth: 0, maxTokens: 2 },
  options: {},
  runs: 0,
});
const send = (event: JobEvent) => {
  if (event.case === "model") {
    seen.heapBytes = Number(event.value.heapBytes);
    seen.cpuWeightBytes = Number(event.value.cpuWeightBytes);
  }
};
const fail = (error: unknown) => {
  throw error;
};
const loadAdapter = async () => adapter;
const startUp = new StartUpClock(0);
await runJob(job, { loadAdapter, events: { send }, gpu: new GpuWatch(fail), startUp, fail });
// The engine leaves timers behind.
process.stdout.write(JSON.stringify(seen), () => process.exit());
