// What an adapter needs to know of a .litertlm file: its sections, and the sizes of its graph.

import { JobFailure, Kind } from "../base/failure.ts";
import { FlatTable, type PagedFile } from "./flat-table.ts";

const MAGIC = "LITERTLM";
const HEADER_START = 32;

export const SectionKind = { tflite: 3, sentencePiece: 4, metadata: 5, zippedTokenizer: 6 };

export interface Section {
  kind: number;
  /** Of a TFLite model, in lower case, such as "tf_lite_prefill_decode". */
  modelType: string;
  start: number;
  end: number;
  /** Where the header has `end`, in eight bytes. */
  placeOfEnd: number;
}

export interface Graph {
  /** Those with a cache of their own. */
  layers: number;
  /** How many tokens the cache holds. Zero where the file doesn't say. */
  cacheTokens: number;
  /** A prompt is padded to fill whole batches of these sizes. */
  prefillBatches: number[];
}

export async function readSections(file: PagedFile): Promise<Section[]> {
  if (new TextDecoder().decode(await file.bytes(0, MAGIC.length)) !== MAGIC) {
    throw new JobFailure(Kind.MODEL_REFUSED, "the model is no .litertlm file");
  }
  const list = await (await FlatTable.at(file, HEADER_START)).table(1);
  const sections: Section[] = [];
  for await (const section of list?.tables(0) ?? []) {
    let modelType = "";
    for await (const pair of section.tables(0)) {
      if ((await pair.text(0)).toLowerCase() !== "model_type") continue;
      modelType = (await (await pair.table(2))?.text(0))?.toLowerCase() ?? "";
    }
    sections.push({
      kind: await section.unsigned(3, 1),
      modelType,
      start: await section.unsigned(1, 8),
      end: await section.unsigned(2, 8),
      placeOfEnd: (await section.placeOf(2)) ?? 0,
    });
  }
  return sections;
}

/** Inputs go by parts of their names, as in LiteRT-LM itself. */
export async function readGraph(file: PagedFile, { start }: Section): Promise<Graph> {
  const model = await FlatTable.at(file, start);
  const caches = new Set<string>();
  const prefillBatches: number[] = [];
  let cacheTokens = 0;
  for await (const signature of model.tables(7)) {
    if (!(await signature.text(2)).startsWith("prefill")) continue;
    const subgraph = await model.tableAt(2, await signature.unsigned(4, 4));
    for await (const input of signature.tables(0)) {
      const name = await input.text(0);
      const length = async () => {
        const tensor = await subgraph?.tableAt(0, await input.unsigned(1, 4));
        const size = (await tensor?.integers(0))?.at(-1) ?? 0;
        // A size that is settled only at run time is stored as 1.
        return size > 1 ? size : 0;
      };
      const layer = /cache.*_(\d+)$/.exec(name)?.[1];
      if (layer) caches.add(layer);
      if (name.includes("mask")) cacheTokens = Math.max(cacheTokens, await length());
      if (name.includes("pos")) prefillBatches.push(await length());
    }
  }
  return { layers: caches.size, cacheTokens, prefillBatches: prefillBatches.filter(Boolean) };
}
