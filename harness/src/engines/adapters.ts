import type { EngineAdapter } from "../adapter-api.ts";
import { JobFailure, Kind, messageOf } from "../base/failure.ts";
import { request } from "../base/request.ts";
import { checkedAdapter } from "./checked-adapter.ts";

/** `name` is a manifest's `adapter`: a script in the engine's bundle, or a folder beside this file. */
export async function loadAdapter(name: string, bundleUrl: string): Promise<EngineAdapter> {
  if (name.startsWith("./")) return checkedAdapter(await importOwn(name, bundleUrl + name));
  try {
    // esbuild bundles every file that this pattern can match.
    return (await import(`./${name}/adapter.ts`)).default;
  } catch (cause) {
    throw new JobFailure(Kind.NO_USABLE_BUILD, `this harness has no adapter "${name}"`, { cause });
  }
}

async function importOwn(name: string, url: string): Promise<unknown> {
  try {
    return (await import(url)).default;
  } catch (cause) {
    // Only a failed request is the lab's fault.
    await request(name, url);
    const advice = "it must be an ES module that imports only files of its own folder";
    throw new Error(`${name} can't be imported (${messageOf(cause)}); ${advice}`, { cause });
  }
}
