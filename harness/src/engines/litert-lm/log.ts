// LiteRT-LM's log, which has dozens of warnings and "errors" in a load that goes well.

/** As Abseil and LiteRT start a line that is no error. */
const HARMLESS = /^([IW]\d{4} |INFO: |WARNING: |VERBOSE: )/;
const MAX_LINES = 1000;

export class EngineLog {
  readonly lines: string[] = [];
  readonly errors: string[] = [];

  readonly write = (line: string): void => {
    if (this.lines.length >= MAX_LINES) return;
    this.lines.push(line);
    if (HARMLESS.test(line)) return;
    this.errors.push(line);
    console.warn(line);
  };
}

/** The kinds of operation that the GPU's delegate has left to the CPU. */
export function cpuOperationsIn(lines: string[]): string[] {
  const lists = lines
    .join("\n")
    .matchAll(/not supported by GPU delegate:\n(.*?)operations will run on the GPU/gs);
  const names = [...lists].flatMap(([, list = ""]) => list.match(/^\w+(?=[: ].*\n)/gm) ?? []);
  return [...new Set(names)].sort();
}

export const gpuRunsNothing = (lines: string[]): boolean =>
  lines.some((line) => line.includes("No operations will run on the GPU"));
