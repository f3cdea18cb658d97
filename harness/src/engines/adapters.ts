import type { EngineAdapter } from "./engine.ts";
import { llamaCpp } from "./llama-cpp.ts";

/** By the `adapter` in a bundle's manifest. */
export const adapters: ReadonlyMap<string, EngineAdapter> = new Map([["llama.cpp", llamaCpp]]);
