import type { GpuNeeds } from "./adapter.ts";
import type { RecorderSetup, RecordingPlan } from "./recording/recording.ts";

/** The methods of a GpuWatch that another thread can call. */
export type Order =
  | "finishWork"
  | "drain"
  | "destroyDevices"
  | "startRecording"
  | "stopRecording"
  | "collectRecording";

export interface Counts {
  /** Calls of GPUQueue.submit(). */
  submissions: number;
  /** Calls of GPUQueue.onSubmittedWorkDone() and GPUBuffer.mapAsync(). */
  waits: number;
  /** The most that was in GPU buffers at one time. */
  peakBytes: number;
}

/** The first message that a watched worker gets. */
export interface Briefing {
  needs: GpuNeeds | undefined;
  recorder: RecorderSetup | undefined;
  port: MessagePort;
}

export interface Fault {
  kind: number;
  message: string;
}

/** Counts, and what its method gave, answer the order with that number. */
export type Notice = { fault: Fault } | { order: number; counts: Counts; result: unknown };

/** A worker that an engine started, with a GpuWatch of its own inside: see engine-worker.ts. */
export class WatchedWorker {
  /** As of the last order. */
  counts: Counts = { submissions: 0, waits: 0, peakBytes: 0 };

  readonly #port: MessagePort;
  readonly #answers: ((result: unknown) => void)[] = [];

  /** The address of a module that starts the watch, and then the module at `url`. */
  static scriptFor(url: string | URL): string {
    const imports = [new URL("engine-worker.js", import.meta.url), new URL(url, location.href)];
    const source = imports.map(({ href }) => `import ${JSON.stringify(href)};`).join("\n");
    return URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  }

  constructor(worker: Worker, briefing: Omit<Briefing, "port">, onFault: (fault: Fault) => void) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    port1.onmessage = ({ data }: MessageEvent<Notice>) => {
      if ("fault" in data) return onFault(data.fault);
      this.counts = data.counts;
      this.#answers[data.order]?.(data.result);
      // It would keep a recording alive.
      delete this.#answers[data.order];
    };
    worker.postMessage({ ...briefing, port: port2 } satisfies Briefing, [port2]);
  }

  order(method: Order, plan?: RecordingPlan): Promise<unknown> {
    return new Promise((resolve) => {
      this.#port.postMessage([this.#answers.push(resolve) - 1, method, plan]);
    });
  }
}
