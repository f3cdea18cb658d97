// One job from probe to last run, the same for every engine.

import { Backend } from "../../gen/paddock/v1/engine_pb.js";
import {
  type Baseline,
  type ModelLocation,
  type PageJob,
  Phase,
  type QualityTask,
} from "../../gen/paddock/v1/page_pb.js";
import type { Engine, EngineAdapter, SourceFile, Task } from "../adapter-api.ts";
import { JobFailure, Kind } from "../base/failure.ts";
import { timed } from "../base/timing.ts";
import { agentFile } from "../files/agent-file.ts";
import { downloadHubFile } from "../files/hub-file.ts";
import { pacedFiles } from "../files/paced-files.ts";
import { requireUsableAdapter } from "../gpu/adapter.ts";
import { TIMESTAMPS } from "../gpu/recording/recorder.ts";
import type { GpuWatch } from "../gpu/watch.ts";
import type { Counts } from "../gpu/watched-worker.ts";
import { type Choice, chooseBuild } from "./choose-build.ts";
import { probeEnvironment } from "./environment.ts";
import type { EventSink } from "./events.ts";
import { needsMet } from "./needs.ts";
import { DETAILS, type ProfiledRun, profileOf } from "./profile.ts";
import { type ReferenceEngine, scoreQuality } from "./quality.ts";
import { RecordedRun } from "./recorded-run.ts";
import { RunTimer } from "./run-timer.ts";
import { type StartUpClock, startUpRestMs } from "./start-up.ts";
import { SustainedLoad } from "./sustained-load.ts";

const PHASE_OF_STEP = { depth: Phase.DEPTH, prefill: Phase.PREFILL, decode: Phase.DECODE };

type ChosenBuild = Choice & { adapter: EngineAdapter };

const bundleUrlOf = ({ bundleSha256 }: Choice) => `/bundles/${bundleSha256}/`;

export interface JobContext {
  loadAdapter: (name: string, bundleUrl: string) => Promise<EngineAdapter>;
  events: EventSink;
  gpu: GpuWatch;
  startUp: StartUpClock;
  /** Ends the job from outside its flow. */
  fail: (error: unknown) => void;
}

/** Sends every event but the last. Throws if the job fails. */
export async function runJob(job: PageJob, context: JobContext): Promise<void> {
  const { workload } = job;
  if (!workload) throw new Error("the job has no workload");
  const prompt =
    workload.input.case === "promptTokens" ? workload.input.value : job.formattedPrompt;
  const choice = await probe(job, context);
  if (job.runs > 0) await context.startUp.rest(startUpRestMs(navigator.userAgent));

  if (job.modelFiles.some(({ source }) => source.case === "hubUrl")) {
    startPhase(context, Phase.DOWNLOAD);
  }
  const files: SourceFile[] = [];
  for (const location of job.modelFiles) files.push(await openModelFile(location));

  const { depth, maxTokens } = workload;
  const task = { prompt, depth, maxTokens, threads: choice.threads, options: job.options };
  const engine = await compile(job, choice, task, context);
  const model = await load(job, engine, files, task, context);
  context.events.send({ case: "model", value: model });
  if (job.baseline) return force(job, engine, job.baseline, context);
  if (job.quality) return checkQuality(job, engine, job.quality, context);
  if (job.profile) return profile(engine, task, context);
  const tokenSplits = await makeRuns(job, engine, task, context);
  // These are found last, so that the finding disturbs nothing that is timed.
  const findings = await inspect(job, engine, context);
  context.events.send({ case: "model", value: { ...model, ...findings, tokenSplits } });
}

function startPhase({ events, startUp }: JobContext, phase: Phase, run = 0): void {
  startUp.enter(phase);
  events.send({ case: "phaseStart", value: { phase, run } });
}

async function probe(job: PageJob, context: JobContext): Promise<ChosenBuild> {
  startPhase(context, Phase.PROBE);
  const needsGpu = job.backend === Backend.WEBGPU;
  const environment = await probeEnvironment(needsGpu);
  context.events.send({ case: "environment", value: environment });

  if (needsGpu && !environment.webgpuExposed) {
    const reason = globalThis.isSecureContext === false ? " outside HTTPS and localhost" : "";
    throw new JobFailure(Kind.NO_USABLE_GPU, `this browser has no WebGPU${reason}`);
  }
  const choice = chooseBuild(job, needsMet());
  const adapter = await context.loadAdapter(choice.manifest.adapter, bundleUrlOf(choice));
  const needs = { features: adapter.gpuFeatures ?? [], allowSoftware: job.allowSoftwareGpu };
  if (needsGpu) requireUsableAdapter(environment.adapter, needs);
  const canRecord = needsGpu && environment.adapter?.features.includes(TIMESTAMPS);
  if (job.profile && !canRecord) {
    const message = `this browser's WebGPU adapter lacks ${TIMESTAMPS}, which a profile needs`;
    throw new JobFailure(Kind.NO_USABLE_GPU, message);
  }
  if (environment.webgpuExposed) {
    const recorder =
      canRecord && (job.profile || job.runs > 0)
        ? { profiles: job.profile, timeOrigin: performance.timeOrigin }
        : undefined;
    context.gpu.install(needsGpu ? needs : undefined, recorder);
    if (adapter.startsWorker) context.gpu.followWorkers(needsGpu ? needs : undefined, recorder);
  }
  return { ...choice, adapter };
}

async function openModelFile({ file, source }: ModelLocation): Promise<SourceFile> {
  if (!file || !source.case) throw new Error("the job has a model file with no source");
  const size = Number(file.sizeBytes);
  return source.case === "hubUrl"
    ? downloadHubFile(source.value, file.name, size, file.sha256)
    : agentFile(source.value, file.name, size);
}

async function compile(
  job: PageJob,
  choice: ChosenBuild,
  task: Task,
  context: JobContext,
): Promise<Engine> {
  const { adapter, manifest, bundleSha256 } = choice;
  const backend = job.backend === Backend.WEBGPU ? "webgpu" : "cpu";
  startPhase(context, Phase.COMPILE);
  const [engine, compileMs] = await timed(() =>
    adapter.compile(bundleUrlOf(choice), { manifest, backend, task, fail: context.fail }),
  );
  if (!engine.force && !manifest.noForcedDecoding) {
    throw new Error('the adapter has no force(), so its manifest needs "noForcedDecoding": true');
  }
  if (manifest.givesLogits && !engine.logits) {
    throw new Error('the adapter has no logits(), so its manifest can\'t have "givesLogits": true');
  }
  const { variant, engineVersion, buildConfig } = engine.build ?? manifest;
  const value = { variant, engineVersion, buildConfig, bundleSha256, compileMs };
  context.events.send({ case: "engine", value });
  return engine;
}

/** Gives the fields of a LoadedModel. */
async function load(
  { backend }: PageJob,
  engine: Engine,
  files: SourceFile[],
  task: Task,
  context: JobContext,
) {
  const { gpu } = context;

  startPhase(context, Phase.LOAD);
  const paced = pacedFiles(files, () => gpu.finishWork());
  const [model, weightsMs] = await timed(() => engine.loadModel(paced));
  const { layers, gpuLayers } = model;
  if (backend === Backend.WEBGPU && gpuLayers === 0) {
    const message = `none of the ${layers} layers of ${model.description} could be put on the GPU`;
    throw new JobFailure(Kind.NO_USABLE_GPU, message);
  }

  const [prepared, contextMs] = await timed(async () => {
    const facts = await engine.prepare?.();
    // Or run 1 would be charged for the last of the upload.
    await gpu.finishWork();
    return facts;
  });
  await gpu.requireNoFault();
  const { description, cpuWeightBytes, notLoadingMs = 0 } = model;
  const memory = {
    ...memoryOf(engine, gpu),
    ...(cpuWeightBytes === undefined ? {} : { cpuWeightBytes: BigInt(Math.round(cpuWeightBytes)) }),
  };
  const formattedPrompt = typeof task.prompt === "string" ? task.prompt : "";
  const loadMs = weightsMs - notLoadingMs + contextMs;
  return { description, layers, gpuLayers, formattedPrompt, loadMs, ...memory, ...prepared };
}

async function inspect({ backend }: PageJob, engine: Engine, { gpu }: JobContext) {
  const wait = backend === Backend.WEBGPU && { emptyWaitMs: await gpu.timeEmptyWait() };
  gpu.mayDestroy = true;
  const graphs = await engine.inspect?.();
  return { ...graphs, knowsCpuOperations: graphs?.cpuOperations !== undefined, ...wait };
}

function memoryOf(engine: Engine, gpu: GpuWatch) {
  return {
    ...(engine.heapBytes && { heapBytes: BigInt(Math.round(engine.heapBytes())) }),
    gpuBufferBytes: BigInt(gpu.counts.peakBytes),
  };
}

/** Gives the fields of each TokenSplit. */
async function makeRuns(job: PageJob, engine: Engine, task: Task, context: JobContext) {
  const splits = [];
  if (job.runs > 0) splits.push((await measure(job, engine, task, 1, context)).split);
  const { seconds = 0n, nanos = 0 } = job.workload?.duration ?? {};
  const load = new SustainedLoad(Number(seconds) * 1e3 + nanos / 1e6);
  for (let run = 2; run <= job.runs || load.goesOn; run++) {
    if (run === job.runs + 1) startPhase(context, Phase.SUSTAIN);
    const { figures, split } = await measure(job, engine, task, run, context);
    if (split) splits.push(split);
    const sample = load.add(figures);
    if (!sample) continue;
    const value = { ...sample, ...memoryOf(engine, context.gpu) };
    context.events.send({ case: "loadSample", value });
  }
  return splits.filter((split) => split !== undefined);
}

/** One past the job's runs is only part of a sustained load, and sends no event. */
async function measure(job: PageJob, engine: Engine, task: Task, run: number, context: JobContext) {
  const { gpu } = context;
  let gpuSubmissions = 0;
  let gpuWaits = 0;
  // Clearing the cache and filling the depth are no proof of the timed work.
  let timedSince: Counts | undefined;
  const endPhase = () => {
    if (!timedSince) return;
    gpuSubmissions += gpu.counts.submissions - timedSince.submissions;
    gpuWaits += gpu.counts.waits - timedSince.waits;
  };
  const timer = new RunTimer(task, (step) => {
    endPhase();
    timedSince = step === "depth" ? undefined : gpu.counts;
    if (run <= job.runs) startPhase(context, PHASE_OF_STEP[step], run);
  });
  const recorded =
    gpu.canRecord && run <= job.runs ? new RecordedRun(timer, gpu, task.maxTokens) : undefined;
  const figures = timer.figuresOf(await engine.generate(recorded ?? timer));
  await gpu.requireNoFault();
  endPhase();
  requireBackend(job.backend, `run ${run}`, gpuSubmissions);
  if (run > job.runs) return { figures };

  const seen = { ...memoryOf(engine, gpu), gpuSubmissions, gpuWaits };
  const startupMs = run === 1 && "firstTokenMs" in figures ? context.startUp.elapsedMs : undefined;
  context.events.send({ case: "run", value: { ...figures, ...seen, startupMs } });
  // Only now, as the agent meters a run's energy until it hears of it.
  const split = await recorded?.split();
  return { figures, split: split && { run, ...split } };
}

async function profile(engine: Engine, task: Task, context: JobContext) {
  const { gpu } = context;
  const timerOf = (run: number) =>
    new RunTimer(task, (step) => startPhase(context, PHASE_OF_STEP[step], run));
  // This one compiles the shaders.
  const { promptTokens } = await engine.generate(timerOf(1));
  const runs: ProfiledRun[] = [];
  for (const detail of DETAILS) {
    const timer = timerOf(runs.length + 2);
    const recorded = new RecordedRun(timer, gpu, task.maxTokens, detail);
    await recorded.prepare();
    const figures = timer.figuresOf(await engine.generate(recorded));
    await gpu.stopRecording();
    await gpu.requireNoFault();
    const recording = await gpu.collectRecording();
    if (!recording) {
      throw new Error("the GPU gave no timestamps for the engine's work that fit the page's clock");
    }
    const { prefill, marks } = recorded;
    const hasTokenTimes = "tokenTimesMs" in figures && figures.tokenTimesMs.length > 0;
    runs.push({
      detail,
      recording,
      prefill,
      marks,
      decode: recorded.windowIn(recording),
      hasTokenTimes,
    });
  }
  context.events.send({ case: "profile", value: profileOf(runs, promptTokens) });
}

async function force(job: PageJob, engine: Engine, reference: Baseline, context: JobContext) {
  const feed = engine.force?.bind(engine);
  if (!feed) throw new Error("this engine can't be fed a baseline's tokens");
  startPhase(context, Phase.FORCED_DECODE);
  const value = await withProof(job, "forced decoding", context, () =>
    feed(reference.tokenIds.length > 0 ? reference.tokenIds : reference.text),
  );
  context.events.send({ case: "forcedDecoding", value });
}

async function checkQuality(job: PageJob, engine: Engine, task: QualityTask, context: JobContext) {
  const { chunks, chunkTokens, step } = task;
  startPhase(context, Phase.QUALITY);
  if (step.case === "reference") {
    const value = await withProof(job, "the quality check", context, () =>
      scoreQuality(engine, step.value, chunkTokens),
    );
    return context.events.send({ case: "qualityScores", value });
  }
  const text = step.value ?? "";
  const value = await (engine as ReferenceEngine).makeQualityReference(text, chunks, chunkTokens);
  context.events.send({ case: "qualityReference", value });
}

/** Adds to what `work` gives the proof that the job's backend did it. */
async function withProof<T>(
  job: PageJob,
  name: string,
  { gpu }: JobContext,
  work: () => Promise<T>,
) {
  const submissionsBefore = gpu.counts.submissions;
  const result = await work();
  await gpu.requireNoFault();
  const gpuSubmissions = gpu.counts.submissions - submissionsBefore;
  requireBackend(job.backend, name, gpuSubmissions);
  return { ...result, gpuSubmissions };
}

function requireBackend(backend: Backend, work: string, gpuSubmissions: number): void {
  if (backend === Backend.WEBGPU && gpuSubmissions === 0) {
    throw new JobFailure(Kind.NO_USABLE_GPU, `${work} submitted no work to the GPU`);
  }
  if (backend === Backend.CPU && gpuSubmissions > 0) {
    throw new Error(`${work} was to use the CPU alone, and submitted work to the GPU`);
  }
}
