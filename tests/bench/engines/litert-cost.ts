// Whether the harness slows LiteRT-LM down: jobs of a real lab against a plain page. On the CPU
// such a page sees no token until the last, so whole runs are compared.
import assert from "node:assert/strict";
import { openAsBlob } from "node:fs";
import { GPU_SETTINGS } from "../../../harness/src/engines/litert-lm/gpu-settings.ts";
import { metadataPatches, startTokenOf } from "../../../harness/src/engines/litert-lm/metadata.ts";
import { blobFile } from "../../../harness/src/files/blob-file.ts";
import { PagedFile } from "../../../harness/src/formats/flat-table.ts";
import { readSections } from "../../../harness/src/formats/litertlm-file.ts";
import { BareBrowser } from "./bare-browser.ts";
import { describeSetUp, runJobs } from "./jobs.ts";
import { options } from "./options.ts";
import { interleave, meanOfWarm, printCost } from "./statistics.ts";

const { runs } = options;
const job = { engine: "litert-lm", runs };
const [sample] = await runJobs({ ...job, runs: 1 });
const { formatted_prompt, context_tokens: contextTokens } = sample.model;
const file = new PagedFile(blobFile(await openAsBlob(options.model), options.model));
const sections = await readSections(file);
const patches = (await metadataPatches(file, sections)).map(({ offset, bytes }) => ({
  offset,
  bytes: [...bytes],
}));
// The library adds that token itself.
const prompt = formatted_prompt.replace(await startTokenOf(file, sections), "");
const gpuSettings = { ...GPU_SETTINGS, is_benchmark: false };
const { variant } = sample.engine;
const task = { kind: "litert", variant, prompt, patches, contextTokens, gpuSettings, runs };
const partsOf = (times) => ({ "A whole run": meanOfWarm(times) });

const { harness, plain } = await interleave(options.rounds, {
  async harness() {
    const [report] = await runJobs(job);
    return partsOf(report.runs.map((run) => run.wall_time_ms));
  },
  async plain() {
    const { times, text } = await new BareBrowser(sample).run(task);
    const advice = "the plain page did other work; if its text ended sooner, lower --tokens";
    assert.ok(text.startsWith(sample.runs[0].text), advice);
    return partsOf(times);
  },
});

console.log(describeSetUp(sample));
printCost(harness, plain);
