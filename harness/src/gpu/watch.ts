import { JobFailure, Kind, messageOf } from "../base/failure.ts";
import { sleep, timed, within } from "../base/timing.ts";
import { describeAdapter, type GpuNeeds, requireUsableAdapter } from "./adapter.ts";
import { BufferMeter, bytesOfTexture } from "./buffer-meter.ts";
import { GpuRecorder } from "./recording/recorder.ts";
import type { RecorderSetup, Recording, RecordingPlan } from "./recording/recording.ts";
import { type Counts, type Order, WatchedWorker } from "./watched-worker.ts";

/** How long a failing job waits for the GPU's side of the story. */
const FAULT_PATIENCE_MS = 1000;
const EMPTY_WAITS = 3;

function failureOf(error: GPUError): JobFailure {
  const kind = error instanceof GPUOutOfMemoryError ? Kind.OUT_OF_MEMORY : Kind.UNSPECIFIED;
  return new JobFailure(kind, `${error.constructor.name}: ${error.message}`);
}

/** Watches what any engine does with WebGPU, from outside it, by wrapping the browser's API. */
export class GpuWatch {
  /** The first error or loss of a device. WebGPU skips the work concerned, and carries on. */
  fault: JobFailure | undefined;
  /** Once all that is timed is over, an engine may destroy its device. */
  mayDestroy = false;

  readonly #onFault: (fault: JobFailure) => void;
  readonly #devices = new Set<GPUDevice>();
  readonly #buffers = new BufferMeter();
  readonly #workers: WatchedWorker[] = [];
  #recorder: GpuRecorder | undefined;
  #submissions = 0;
  #waits = 0;
  /** How many waits there had been at the last submission, if that was an empty one. */
  #waitsAtEmptySubmission: number | undefined;
  /** Whether the engine keeps submitting nothing while it waits, so as to be answered sooner. */
  #enginePrompts = false;
  #ended = false;

  constructor(onFault: (fault: JobFailure) => void) {
    this.#onFault = onFault;
  }

  /** So far. An engine's own worker is counted up to the last time that it was waited for. */
  get counts(): Counts {
    const total = {
      submissions: this.#submissions,
      waits: this.#waits,
      peakBytes: this.#buffers.peakBytes,
    };
    for (const { counts } of this.#workers) {
      total.submissions += counts.submissions;
      total.waits += counts.waits;
      total.peakBytes += counts.peakBytes;
    }
    return total;
  }

  /** Extends the watch to each worker that is started from now on, as if by `install` there. */
  followWorkers(needs?: GpuNeeds, recorder?: RecorderSetup): void {
    const watch = this;
    globalThis.Worker = class extends Worker {
      constructor(url: string | URL, options?: WorkerOptions) {
        super(WatchedWorker.scriptFor(url), options);
        watch.#workers.push(
          new WatchedWorker(this, { needs, recorder }, ({ kind, message }) =>
            watch.#record(new JobFailure(kind, message)),
          ),
        );
      }
    };
  }

  /**
   * With `needs`, the adapter that the engine picks must meet them as the probed one did. With
   * `recorder`, its work can be recorded.
   */
  install(needs?: GpuNeeds, recorder?: RecorderSetup): void {
    this.#recorder = recorder && new GpuRecorder(recorder);
    const watch = this;
    const { submit } = GPUQueue.prototype;
    GPUQueue.prototype.submit = function (commands: GPUCommandBuffer[]) {
      const waits = commands.length === 0 ? watch.#waits : undefined;
      if (waits === undefined) watch.#submissions++;
      if (waits && waits === watch.#waitsAtEmptySubmission) watch.#enginePrompts = true;
      watch.#waitsAtEmptySubmission = waits;
      return submit.call(this, commands);
    };

    const { onSubmittedWorkDone } = GPUQueue.prototype;
    GPUQueue.prototype.onSubmittedWorkDone = function () {
      watch.#waits++;
      return onSubmittedWorkDone.call(this);
    };

    const { mapAsync } = GPUBuffer.prototype;
    GPUBuffer.prototype.mapAsync = function (...range) {
      watch.#waits++;
      return mapAsync.apply(this, range);
    };

    const { createBuffer } = GPUDevice.prototype;
    GPUDevice.prototype.createBuffer = function (descriptor) {
      // WebGPU calls this a validation error, in words that differ between browsers.
      if (descriptor.size > this.limits.maxBufferSize) {
        const message = `a GPU buffer of ${descriptor.size} bytes is over the device's limit of ${this.limits.maxBufferSize}`;
        watch.#record(new JobFailure(Kind.OUT_OF_MEMORY, message));
      }
      const buffer = createBuffer.call(this, descriptor);
      watch.#buffers.created(buffer, buffer.size);
      return buffer;
    };

    const { createTexture } = GPUDevice.prototype;
    GPUDevice.prototype.createTexture = function (descriptor) {
      const texture = createTexture.call(this, descriptor);
      watch.#buffers.created(texture, bytesOfTexture(texture));
      return texture;
    };

    for (const prototype of [GPUBuffer.prototype, GPUTexture.prototype]) {
      const { destroy } = prototype;
      prototype.destroy = function (this: GPUBuffer | GPUTexture) {
        watch.#buffers.destroyed(this);
        return destroy.call(this);
      };
    }

    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
      try {
        if (needs) requireUsableAdapter(describeAdapter(this), needs);
        return watch.#adopt(await requestDevice.call(this, descriptor));
      } catch (cause) {
        const message = `the engine got no WebGPU device: ${messageOf(cause)}`;
        watch.#record(new JobFailure(Kind.NO_USABLE_GPU, message, { cause }));
        throw cause;
      }
    };
  }

  get canRecord(): boolean {
    return this.#recorder !== undefined;
  }

  /** This thread starts at once, and an engine's own worker by the time that this resolves. */
  async startRecording(plan: RecordingPlan): Promise<void> {
    this.#recorder?.start(plan);
    await this.#orderWorkers("startRecording", plan);
  }

  async stopRecording(): Promise<void> {
    this.#recorder?.stop();
    await this.#orderWorkers("stopRecording");
  }

  /** What the engine's thread recorded since the last call. Nothing unless just one used the GPU. */
  async collectRecording(): Promise<Recording | undefined> {
    const own = await this.#recorder?.collect();
    const others = (await this.#orderWorkers("collectRecording")) as (Recording | undefined)[];
    const used = [own, ...others].filter((one) => one?.submissions.some(({ passes }) => passes));
    return used.length === 1 ? used[0] : undefined;
  }

  /** Resolves once the GPU has done all that it has been given so far, writes included. */
  async finishWork(): Promise<void> {
    for (const { queue } of this.#devices) {
      // A browser may hold writes back until the next submission.
      queue.submit([]);
      // It may be a rejection if the device is gone, which `lost` reports.
      await queue.onSubmittedWorkDone().catch(() => {});
    }
    await this.#orderWorkers("finishWork");
  }

  /** Firefox looks for finished work on a timer, so there even this takes 100 ms unless prompted. */
  async timeEmptyWait(): Promise<number> {
    const times: number[] = [];
    while (times.length < EMPTY_WAITS) times.push((await timed(() => this.#waitAsEngineDoes()))[1]);
    return times.sort((one, other) => one - other)[EMPTY_WAITS >> 1] ?? 0;
  }

  /** Throws if any work so far went wrong. Errors arrive late, so a figure must wait for this. */
  async requireNoFault(): Promise<void> {
    await this.drain();
    if (this.fault) throw this.fault;
  }

  /** Gives faults that are on their way a short while to arrive. */
  async awaitFaults(): Promise<void> {
    if (!this.fault) await within(FAULT_PATIENCE_MS, this.drain());
  }

  /** On iOS, GPU memory outlives its worker unless the device is destroyed. */
  async destroyDevices(): Promise<void> {
    this.#ended = true;
    for (const device of this.#devices) device.destroy();
    this.#devices.clear();
    // A worker that is stuck or gone never answers.
    await within(FAULT_PATIENCE_MS, this.#orderWorkers("destroyDevices"));
  }

  async #waitAsEngineDoes(): Promise<void> {
    let done = false;
    const finished = this.finishWork().finally(() => {
      done = true;
    });
    while (this.#enginePrompts && !done) {
      for (const { queue } of this.#devices) queue.submit([]);
      await Promise.race([finished, sleep(0)]);
    }
    await finished;
  }

  #adopt(device: GPUDevice): GPUDevice {
    this.#devices.add(device);
    // A job can end while its engine waits for the device, and the engine would go on loading.
    if (this.#ended) this.destroyDevices();
    device.addEventListener("uncapturederror", ({ error }) => this.#record(failureOf(error)));
    device.lost.then(({ reason, message }) => {
      if (!this.#devices.has(device) || (reason === "destroyed" && this.mayDestroy)) return;
      const text = `the WebGPU device was lost (${reason})${message && `: ${message}`}`;
      this.#record(new JobFailure(Kind.GPU_DEVICE_LOST, text));
    });
    return device;
  }

  #record(fault: JobFailure): void {
    if (this.fault) return;
    this.fault = fault;
    this.#onFault(fault);
  }

  /** Resolves once every fault of the work so far has arrived. */
  async drain(): Promise<void> {
    for (const device of this.#devices) {
      // The answer to an empty error scope queues behind every earlier error. It may be a
      // rejection if the device is gone, which `lost` reports.
      device.pushErrorScope("validation");
      await device.popErrorScope().catch(() => null);
      await sleep(0);
    }
    await this.#orderWorkers("drain");
  }

  #orderWorkers(method: Order, plan?: RecordingPlan): Promise<unknown[]> {
    return Promise.all(this.#workers.map((worker) => worker.order(method, plan)));
  }
}
