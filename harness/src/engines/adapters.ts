import type { EngineBuild } from "../../gen/paddock/v1/engine_pb.js";
import type { EngineAdapter } from "./engine.ts";

/** An adapter is the default export of NAME/adapter.ts. */
async function importAdapter(name: string): Promise<EngineAdapter> {
  // esbuild bundles every file that this pattern can match.
  return (await import(`./${name}/adapter.ts`)).default;
}

/** Those of the builds' adapters that this harness has, by the `adapter` in their manifests. */
export async function adaptersOf(builds: EngineBuild[]): Promise<Map<string, EngineAdapter>> {
  const adapters = new Map<string, EngineAdapter>();
  for (const name of new Set(builds.flatMap(({ manifest }) => manifest?.adapter ?? []))) {
    await importAdapter(name).then(
      (adapter) => adapters.set(name, adapter),
      (error) => console.warn(error),
    );
  }
  return adapters;
}
