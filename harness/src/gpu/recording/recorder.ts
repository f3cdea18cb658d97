import { timeCalls } from "./call-timer.ts";
import { onPageClock, type SubmittedCommands, type TimedPass } from "./gpu-clock.ts";
import { nameKernels } from "./kernel-names.ts";
import { QueryPool } from "./query-pool.ts";
import type { RecorderSetup, Recording, RecordingPlan, Span } from "./recording.ts";
import { SplitPass } from "./split-pass.ts";
import { WaitLog } from "./wait-log.ts";
import { wrap } from "./wrap.ts";

export const TIMESTAMPS = "timestamp-query";
/** Metal has room for 32. */
const QUERY_SETS_OF_PROFILE = 28;

/** What is known of an encoder, and then of its command buffer. */
interface Commands {
  /** Absent once one has gone without timestamps. */
  passes: TimedPass[] | undefined;
  /** The buffers that it copies into. */
  fills: GPUBuffer[];
}

/** All that is kept from one `collect` to the next. */
class Take {
  /** That of the first device to be used. Any other's commands stay unknown. */
  pool: QueryPool | undefined;
  readonly commands = new WeakMap<GPUCommandEncoder | GPUCommandBuffer, Commands>();
  readonly submitted: SubmittedCommands[] = [];
  readonly filledBy = new WeakMap<GPUBuffer, SubmittedCommands>();
  readonly calls: Span[] = [];
  readonly log: WaitLog;

  constructor(now: () => number) {
    this.log = new WaitLog(now);
  }
}

/**
 * Records one thread's use of WebGPU between `start` and `stop`, by wrapping the browser's API. At
 * other times it costs a test in a few calls. It asks nothing of the GPU before `collect`.
 */
export class GpuRecorder {
  readonly #now: () => number;
  readonly #pools = new WeakMap<GPUDevice, QueryPool>();
  readonly #nameOf: ((pipeline: GPUComputePipeline) => string) | undefined;
  #take: Take;
  /** While it records. */
  #plan: RecordingPlan | undefined;

  /** It must come before the engine's device, and before any other wrapper. */
  constructor({ profiles, timeOrigin }: RecorderSetup) {
    const shift = performance.timeOrigin - timeOrigin;
    this.#now = () => performance.now() + shift;
    this.#take = new Take(this.#now);
    this.#followDevices(profiles ? QUERY_SETS_OF_PROFILE : 1);
    this.#followEncoders();
    this.#followPasses();
    this.#followQueue();
    if (!profiles) return;
    this.#nameOf = nameKernels();
    timeCalls(() => (this.#plan?.detail === "calls" ? this.#take.calls : undefined), this.#now);
  }

  start(plan: RecordingPlan): void {
    if (!this.#plan) this.#take.submitted.push({ at: this.#now(), isGap: true });
    this.#plan = { ...plan };
  }

  stop(): void {
    if (this.#plan) this.#take.submitted.push({ at: this.#now(), isGap: true });
    this.#plan = undefined;
  }

  /** Stops, and gives all that was recorded since the last call. */
  async collect(): Promise<Recording> {
    this.stop();
    const { pool, submitted, log, calls } = this.#take;
    this.#take = new Take(this.#now);
    const slots = submitted.flatMap(({ passes = [] }) => passes.map(({ slot }) => slot));
    const stamps = (await pool?.read(slots)) ?? new BigUint64Array();
    const now = this.#now();
    const waits = log.waits.map((wait) => ({ ...wait, end: Math.min(wait.end, now) }));
    return { ...onPageClock(submitted, stamps, now), waits, work: log.work, calls };
  }

  #followDevices(querySets: number): void {
    const pools = this.#pools;
    const { createBuffer } = GPUDevice.prototype;
    wrap(
      GPUAdapter.prototype,
      "requestDevice",
      (request) =>
        async function (descriptor) {
          if (!this.features.has(TIMESTAMPS)) return request.call(this, descriptor);
          const requiredFeatures = [...new Set(descriptor?.requiredFeatures).add(TIMESTAMPS)];
          const device = await request.call(this, { ...descriptor, requiredFeatures });
          pools.set(device, new QueryPool(device, querySets, createBuffer));
          return device;
        },
    );
  }

  #followEncoders(): void {
    const recorder = this;
    wrap(
      GPUDevice.prototype,
      "createCommandEncoder",
      (create) =>
        function (descriptor) {
          const encoder = create.call(this, descriptor);
          if (recorder.#plan) recorder.#noteEncoder(this, encoder);
          return encoder;
        },
    );
    wrap(
      GPUCommandEncoder.prototype,
      "copyBufferToBuffer",
      (copy) =>
        function (...args: unknown[]) {
          // It has a form without offsets too.
          const target = (typeof args[1] === "object" ? args[1] : args[2]) as GPUBuffer;
          recorder.#take.commands.get(this)?.fills.push(target);
          return Reflect.apply(copy, this, args);
        },
    );
    wrap(
      GPUCommandEncoder.prototype,
      "finish",
      (finish) =>
        function (descriptor) {
          const buffer = finish.call(this, descriptor);
          const commands = recorder.#take.commands.get(this);
          if (commands) recorder.#take.commands.set(buffer, commands);
          return buffer;
        },
    );
  }

  #noteEncoder(device: GPUDevice, encoder: GPUCommandEncoder): void {
    const take = this.#take;
    const pool = this.#pools.get(device);
    take.log.noteWork();
    take.pool ??= pool;
    if (pool && pool === take.pool) take.commands.set(encoder, { passes: [], fills: [] });
  }

  #followPasses(): void {
    const recorder = this;
    wrap(
      GPUCommandEncoder.prototype,
      "beginComputePass",
      (begin) =>
        function (descriptor) {
          const commands = recorder.#take.commands.get(this);
          if (!commands) return begin.call(this, descriptor);
          // A pass has room for one pair of timestamps.
          if (descriptor?.timestampWrites) commands.passes = undefined;
          const timed = (name: string) =>
            begin.call(this, recorder.#stamped(descriptor, commands, name));
          if (recorder.#plan?.detail !== "kernels" || !commands.passes)
            return timed("compute pass");
          const split = new SplitPass(descriptor?.label ?? "", (pipeline) =>
            timed((pipeline && recorder.#nameOf?.(pipeline)) ?? ""),
          );
          return split as GPUComputePassEncoder;
        },
    );
    wrap(
      GPUCommandEncoder.prototype,
      "beginRenderPass",
      (begin) =>
        function (descriptor) {
          recorder.#take.commands.delete(this);
          return begin.call(this, descriptor);
        },
    );
  }

  #stamped(descriptor: GPUComputePassDescriptor | undefined, commands: Commands, name: string) {
    const plan = this.#plan;
    const taken = plan && commands.passes && plan.mostPasses-- > 0 && this.#take.pool?.take();
    if (!taken) {
      commands.passes = undefined;
      return descriptor;
    }
    commands.passes?.push({ name, slot: taken.slot });
    return { ...descriptor, timestampWrites: taken.timestampWrites };
  }

  #followQueue(): void {
    const recorder = this;
    wrap(
      GPUQueue.prototype,
      "submit",
      (submit) =>
        function (buffers) {
          if (!recorder.#plan) return submit.call(this, buffers);
          const list = [...buffers];
          recorder.#noteSubmission(list);
          return submit.call(this, list);
        },
    );

    /** `covers` gives the last commands that are done once the wait is over. */
    const followWait = <Owner extends object>(
      kind: { name: string; prototype: Owner },
      method: keyof Owner & string,
      covers?: (owner: Owner) => SubmittedCommands | undefined,
    ) => {
      const ask = kind.prototype[method] as (...args: unknown[]) => Promise<unknown>;
      const name = `${kind.name}.${method}`;
      Reflect.set(kind.prototype, method, function (this: Owner, ...args: unknown[]) {
        const promise = Reflect.apply(ask, this, args);
        if (!recorder.#plan) return promise;
        const covered = covers?.(this);
        recorder.#take.log.noteWait(name, promise, (at) => {
          if (covered) covered.doneBy ??= at;
        });
        return promise;
      });
    };
    followWait(GPUQueue, "onSubmittedWorkDone", () => this.#take.submitted.at(-1));
    followWait(GPUBuffer, "mapAsync", (buffer) => this.#take.filledBy.get(buffer));
    followWait(GPUDevice, "popErrorScope");
    followWait(GPUDevice, "createComputePipelineAsync");
  }

  #noteSubmission(buffers: GPUCommandBuffer[]): void {
    const take = this.#take;
    take.log.noteWork();
    const at = this.#now();
    for (const buffer of buffers) {
      const commands = take.commands.get(buffer);
      const submission = { at, passes: commands?.passes };
      take.submitted.push(submission);
      for (const filled of commands?.fills ?? []) take.filledBy.set(filled, submission);
    }
  }
}
