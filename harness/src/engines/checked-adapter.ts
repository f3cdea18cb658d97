// Holds a user's adapter to its types while it runs, and tells its author where it strays.

import type { Engine, EngineAdapter } from "../adapter-api.ts";

const isAmount = (value: unknown) => Number.isFinite(value) && Number(value) >= 0;
const isCount = (value: unknown) => isAmount(value) && Number.isInteger(value);
const isText = (value: unknown) => typeof value === "string";
const listOf = (fits: (value: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && value.every(fits);

const KINDS = {
  "a function": (value: unknown) => typeof value === "function",
  "true or false": (value: unknown) => typeof value === "boolean",
  "a string": isText,
  "a number, 0 or more": isAmount,
  "a whole number, 0 or more": isCount,
  "an array of strings": listOf(isText),
  "an array of numbers, 0 or more": listOf(isAmount),
  "an array of whole numbers": listOf(isCount),
};

/** A name that ends in ? may be left out. */
type Shape = Record<string, keyof typeof KINDS>;

const ADAPTER: Shape = {
  compile: "a function",
  "gpuFeatures?": "an array of strings",
  "startsWorker?": "true or false",
};
const ENGINE: Shape = {
  loadModel: "a function",
  generate: "a function",
  "prepare?": "a function",
  "inspect?": "a function",
  "force?": "a function",
  "logits?": "a function",
  "heapBytes?": "a function",
};
const RESULTS = {
  loadModel: {
    description: "a string",
    layers: "a whole number, 0 or more",
    gpuLayers: "a whole number, 0 or more",
    "cpuWeightBytes?": "a number, 0 or more",
    "notLoadingMs?": "a number, 0 or more",
  },
  prepare: {
    "contextTokens?": "a whole number, 0 or more",
    "promptTokenIds?": "an array of whole numbers",
  },
  generate: {
    promptTokens: "a whole number, 0 or more",
    generatedTokens: "a whole number, 0 or more",
    text: "a string",
    "tokenIds?": "an array of whole numbers",
    "prefillMs?": "a number, 0 or more",
    "decodeMs?": "a number, 0 or more",
    "firstTokenHeldMs?": "a number, 0 or more",
  },
  inspect: { "flashAttention?": "true or false", "cpuOperations?": "an array of strings" },
  force: {
    topTokenIds: "an array of whole numbers",
    margins: "an array of numbers, 0 or more",
    "logitDeviations?": "an array of numbers, 0 or more",
  },
} satisfies Record<string, Shape>;

/** Gives only the shape's fields, so that no other can pass for one that the harness measures. */
function conform<T>(what: string, value: unknown, shape: Shape): T {
  if (typeof value !== "object" || value === null) throw new Error(`${what} is not an object`);
  const fields: Record<string, unknown> = {};
  const faults: string[] = [];
  for (const [key, kind] of Object.entries(shape)) {
    const name = key.replace("?", "");
    const field = Reflect.get(value, name);
    if (field === undefined && name !== key) continue;
    if (!KINDS[kind](field)) faults.push(`\`${name}\` must be ${kind}`);
    fields[name] = typeof field === "function" ? field.bind(value) : field;
  }
  if (faults.length > 0) throw new Error(`in ${what}, ${faults.join("; ")}`);
  return fields as T;
}

function checkedEngine(given: unknown): Engine {
  const engine = conform<Engine>("what compile() gave", given, ENGINE);
  // What an engine is fed are its own tokens from the CPU.
  const ids: Shape = engine.force ? { tokenIds: "an array of whole numbers" } : {};
  const results = { ...RESULTS, generate: { ...RESULTS.generate, ...ids } };
  for (const [name, shape] of Object.entries(results)) {
    const method = Reflect.get(engine, name);
    const checked = async (argument: unknown) =>
      conform(`what ${name}() gave`, await method(argument), shape);
    if (method) Reflect.set(engine, name, checked);
  }
  return engine;
}

export function checkedAdapter(exported: unknown): EngineAdapter {
  const adapter = conform<EngineAdapter>("the adapter's default export", exported, ADAPTER);
  return {
    ...adapter,
    compile: async (bundleUrl, setup) => checkedEngine(await adapter.compile(bundleUrl, setup)),
  };
}
