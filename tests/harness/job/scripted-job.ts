// Runs the real job logic against an engine whose use of the GPU is scripted.

import { Backend } from "../../../harness/gen/paddock/v1/engine_pb.js";
import { type PageJob, Phase } from "../../../harness/gen/paddock/v1/page_pb.js";
import type { Engine } from "../../../harness/src/adapter-api.ts";
import { GpuWatch } from "../../../harness/src/gpu/watch.ts";
import type { JobEvent } from "../../../harness/src/job/events.ts";
import { runJob } from "../../../harness/src/job/job.ts";
import { StartUpClock } from "../../../harness/src/job/start-up.ts";
import { type FakeDevice, openDevice } from "../gpu/fake-webgpu.ts";

export interface Script {
  backend?: Backend;
  allowSoftwareGpu?: boolean;
  gpuLayers?: number;
  baseline?: { tokenIds: number[] };
  profile?: boolean;
  /** Whether the depth is filled again between prefill and decode. */
  refills?: boolean;
  /** Stands for the timed part of each run, and for forced decoding. */
  decode?: (device: FakeDevice) => void;
}

export function engineBuild(variant: string, manifest: object = {}) {
  const backends = [Backend.CPU, Backend.WEBGPU];
  return {
    manifest: { adapter: "scripted", variant, backends, maxThreads: 1, needs: [], ...manifest },
    bundle: { sha256: `${variant}-hash` },
  };
}

export function pageJob(fields: object): PageJob {
  return {
    engineBuilds: [engineBuild("asyncify")],
    backend: Backend.WEBGPU,
    threads: 1,
    modelFiles: [],
    workload: { input: { case: "prompt", value: "Hi" }, depth: 4, maxTokens: 2 },
    formattedPrompt: "<Hi>",
    runs: 2,
    ...fields,
  } as unknown as PageJob;
}

async function scriptedEngine({ gpuLayers = 3, refills, decode }: Script): Promise<Engine> {
  const device = await openDevice();
  return {
    build: { variant: "asyncify", engineVersion: "1", buildConfig: "Release" },
    heapBytes: () => 1,
    loadModel: async () => ({ description: "tiny", layers: 3, gpuLayers }),
    prepare: async () => ({ contextTokens: 256, promptTokenIds: [1, 2] }),
    async generate(clock) {
      clock.start("depth");
      device.queue.submit([{} as GPUCommandBuffer]);
      clock.start("prefill");
      clock.token();
      if (refills) {
        clock.start("depth");
        device.queue.submit([{} as GPUCommandBuffer]);
      }
      clock.start("decode");
      decode?.(device);
      clock.token();
      return { promptTokens: 2, generatedTokens: 2, tokenIds: [3, 4], text: "ab" };
    },
    inspect: async () => ({ flashAttention: false, cpuOperations: ["SSM_SCAN"] }),
    async force(tokenIds: number[]) {
      decode?.(device);
      return { topTokenIds: tokenIds, margins: tokenIds.map(() => 0) };
    },
  };
}

export function scriptedJob(script: Script) {
  const { backend = Backend.WEBGPU, allowSoftwareGpu = false, baseline, profile } = script;
  const sent: JobEvent[] = [];
  const context = {
    loadAdapter: async () => ({
      gpuFeatures: ["shader-f16"],
      compile: () => scriptedEngine(script),
    }),
    events: { send: (event: JobEvent) => sent.push(event) },
    gpu: new GpuWatch(() => {}),
    startUp: new StartUpClock(performance.now() - 1000),
    fail: () => {},
  };
  return {
    run: () => runJob(pageJob({ backend, allowSoftwareGpu, baseline, profile }), context),
    sent,
    /** Each event's name; for the start of a phase, the phase and its run. */
    outline: () =>
      sent.map((event) =>
        event.case === "phaseStart"
          ? `${Phase[event.value.phase ?? Phase.UNSPECIFIED]} ${event.value.run}`
          : event.case,
      ),
  };
}
