import { findAdapter } from "../gpu/adapter.ts";
import { hasJspi } from "./needs.ts";

const CLOCK_TICKS = 20;
const CLOCK_PATIENCE_MS = 20;

/** The smallest step of a clock. It watches at least one step, however coarse. */
export function timerResolutionMs(now: () => number): number {
  const start = now();
  let smallest = Number.POSITIVE_INFINITY;
  let last = start;
  for (let ticks = 0; ticks < CLOCK_TICKS && last - start < CLOCK_PATIENCE_MS; ) {
    const time = now();
    if (time === last) continue;
    smallest = Math.min(smallest, time - last);
    last = time;
    ticks++;
  }
  return smallest;
}

/** The fields of a PageEnvironment, as the worker finds them. */
export async function probeEnvironment(needsGpu: boolean) {
  const webgpu: GPU | undefined = navigator.gpu;
  return {
    userAgent: navigator.userAgent,
    jspiAvailable: hasJspi(),
    crossOriginIsolated: globalThis.crossOriginIsolated === true,
    timerResolutionMs: timerResolutionMs(() => performance.now()),
    webgpuExposed: webgpu !== undefined,
    adapter: webgpu && (await findAdapter(webgpu, needsGpu)),
  };
}
