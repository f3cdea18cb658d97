// Runs first in a worker that an engine starts, so that its use of the GPU is watched there too.

import type { RecordingPlan } from "./gpu/recording/recording.ts";
import { GpuWatch } from "./gpu/watch.ts";
import type { Briefing, Notice, Order } from "./gpu/watched-worker.ts";

function begin(event: MessageEvent<Briefing>): void {
  // The engine's own listener must not see it.
  event.stopImmediatePropagation();
  const { needs, recorder, port } = event.data;
  const tell = (notice: Notice) => port.postMessage(notice);
  const gpu = new GpuWatch(({ kind, message }) => tell({ fault: { kind, message } }));
  gpu.install(needs, recorder);
  port.onmessage = async ({
    data: [order, method, plan],
  }: MessageEvent<[number, Order, RecordingPlan]>) => {
    const result = await gpu[method](plan);
    tell({ order, counts: gpu.counts, result });
  };
}

addEventListener("message", begin, { once: true });
