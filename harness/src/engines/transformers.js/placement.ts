// Which operations ONNX Runtime leaves to the CPU. It says so only in its most verbose log.

/** It keeps work on shapes and the attention mask there on purpose. */
const BOOKKEEPING = new Set(
  "Add Cast Concat Constant Div Equal Gather Mul Range ReduceSum Reshape Shape Slice Squeeze Sub Unsqueeze Where".split(
    " ",
  ),
);

/** Undefined where the log doesn't say. */
export function cpuOperationsIn(log: string[]): string[] | undefined {
  let operations: Set<string> | undefined;
  let onCpu = false;
  for (const line of log.filter((line) => line.includes("VerifyEachNodeIsAssignedToAnEp"))) {
    const provider = / placed on \[(\w+)\]/.exec(line)?.[1];
    if (provider) {
      onCpu = provider === "CPUExecutionProvider";
      operations ??= new Set();
    }
    const operation = /\] +(\w+) \(/.exec(line)?.[1];
    if (onCpu && operation && !BOOKKEEPING.has(operation)) operations?.add(operation);
  }
  return operations && [...operations].sort();
}

/** The runtime binds the console's methods as it starts, so this must come first. */
export class LogTap {
  #lines: string[] | undefined;

  constructor() {
    for (const level of ["debug", "log", "warn", "error"] as const) {
      const write = console[level];
      console[level] = (...words) => {
        if (this.#lines) this.#lines.push(words.join(" "));
        else write(...words);
      };
    }
  }

  /** What is logged during `work`, which then goes nowhere else. */
  async during(work: () => Promise<unknown>): Promise<string[]> {
    const lines: string[] = [];
    this.#lines = lines;
    await work().finally(() => {
      this.#lines = undefined;
    });
    return lines;
  }
}
