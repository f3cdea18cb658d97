import { JobFailure, Kind, messageOf } from "../base/failure.ts";
import { sleep, within } from "../base/timing.ts";

const SOFTWARE_RENDERERS = /swiftshader|llvmpipe|lavapipe|softpipe|software|basic render|\bwarp\b/i;
const REQUEST_PATIENCE_MS = 20_000;
const RETRY_DELAYS_MS = [100, 500];

export type AdapterFacts = ReturnType<typeof describeAdapter>;

/** The fields of a GpuAdapter. */
export function describeAdapter(adapter: GPUAdapter) {
  // Older browsers have no `info`, and keep the fallback flag on the adapter itself.
  const info: Partial<GPUAdapterInfo> = adapter.info ?? {};
  const { vendor = "", architecture = "", device = "", description = "" } = info;
  const fallback = info.isFallbackAdapter ?? Reflect.get(adapter, "isFallbackAdapter") === true;
  return {
    vendor,
    architecture,
    device,
    description,
    software: fallback || SOFTWARE_RENDERERS.test([vendor, architecture, description].join(" ")),
    features: [...adapter.features].sort(),
    maxBufferBytes: BigInt(adapter.limits.maxBufferSize),
  };
}

async function requestAdapter(webgpu: GPU): Promise<GPUAdapter | null | undefined> {
  try {
    // No options, as in llama.cpp, so that both get the same adapter.
    return await within(REQUEST_PATIENCE_MS, webgpu.requestAdapter());
  } catch (error) {
    console.warn(`requestAdapter failed: ${messageOf(error)}`);
    return undefined;
  }
}

/** `persist` asks again after a null, which a browser may give while its GPU process starts. */
export async function findAdapter(webgpu: GPU, persist: boolean) {
  let adapter = await requestAdapter(webgpu);
  for (const delayMs of persist ? RETRY_DELAYS_MS : []) {
    if (adapter !== null) break;
    await sleep(delayMs);
    adapter = await requestAdapter(webgpu);
  }
  return adapter ? describeAdapter(adapter) : undefined;
}

/** What the engine and the campaign ask of an adapter. */
export interface GpuNeeds {
  features: readonly string[];
  allowSoftware: boolean;
}

/** Throws unless a figure from this adapter may be called a WebGPU figure. */
export function requireUsableAdapter(adapter: AdapterFacts | undefined, needs: GpuNeeds): void {
  if (!adapter) throw new JobFailure(Kind.NO_USABLE_GPU, "the browser found no WebGPU adapter");

  const faults = needs.features
    .filter((feature) => !adapter.features.includes(feature))
    .map((feature) => `lacks ${feature}, which the engine needs`);
  if (adapter.software && !needs.allowSoftware) {
    faults.unshift("is a software renderer, which needs allow_software_gpu = true");
  }
  if (faults.length === 0) return;
  const name = adapter.description || `${adapter.vendor} ${adapter.architecture}`.trim();
  const subject = name ? `the WebGPU adapter (${name})` : "the WebGPU adapter";
  throw new JobFailure(Kind.NO_USABLE_GPU, `${subject} ${faults.join(", and ")}`);
}
