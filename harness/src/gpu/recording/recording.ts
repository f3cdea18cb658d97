// What is recorded of an engine's use of WebGPU. Times are by the job's `performance.now()`.

export interface Span {
  name: string;
  start: number;
  end: number;
}

/** A command buffer that was submitted, or else the start or the end of a gap in the recording. */
export interface Submission {
  at: number;
  isGap?: boolean | undefined;
  /** When the GPU ran its compute passes. Absent where that is not known. */
  passes?: Span[] | undefined;
}

/** Of one thread. */
export interface Recording {
  submissions: Submission[];
  /** From each call that gives a promise until that is settled. */
  waits: Span[];
  /** When the thread was running, be it with a wait under way. */
  work: Span[];
  calls: Span[];
  /** What the GPU's timestamps were all multiples of. */
  timestampStepNs: number;
}

/** Beyond waits and whole passes: nothing, each call, or each dispatch in a pass of its own. */
export type Detail = "passes" | "calls" | "kernels";

export interface RecordingPlan {
  detail: Detail;
  /** Past this many, no pass gets timestamps. */
  mostPasses: number;
}

export interface RecorderSetup {
  /** Whether any detail but "passes" will be asked for. */
  profiles: boolean;
  /** The `performance.timeOrigin` of the job's own thread. */
  timeOrigin: number;
}
