import { messageOf } from "../base/failure.ts";

/** For errors and warnings each, so that a flood of warnings can't hide the first error. */
export const MAX_LINES = 50;
export const MAX_LINE_LENGTH = 1000;

export interface Line {
  error: boolean;
  text: string;
}

/** Passes on a bounded amount of what is written to a console as warnings and errors. */
export class ConsoleRelay {
  readonly #send: (line: Line) => void;
  readonly #seen = { error: 0, warn: 0 };

  constructor(send: (line: Line) => void) {
    this.#send = send;
  }

  capture(target: Pick<Console, "error" | "warn">): void {
    target.error = (...parts) => this.#relay("error", parts);
    target.warn = (...parts) => this.#relay("warn", parts);
  }

  #relay(level: "error" | "warn", parts: unknown[]): void {
    const seen = ++this.#seen[level];
    if (seen <= MAX_LINES) {
      const text = parts.map(messageOf).join(" ").slice(0, MAX_LINE_LENGTH);
      this.#send({ error: level === "error", text });
    } else if (seen === MAX_LINES + 1) {
      const what = level === "error" ? "errors" : "warnings";
      this.#send({ error: false, text: `further ${what} are left out` });
    }
  }
}
