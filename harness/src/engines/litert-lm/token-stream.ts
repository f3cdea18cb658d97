// Tells the harness's clock of tokens, from LiteRT-LM's pieces of text. It hands over each token's
// text only once it has made the next, and the last piece at once. So a run makes one token more
// than it counts, and then each counted token has taken one step since the one before.

import type { RunClock } from "../../adapter-api.ts";

export class TokenStream {
  readonly #clock: RunClock;
  readonly #tokens: number;
  readonly #pieces: string[] = [];

  constructor(clock: RunClock, tokens: number) {
    this.#clock = clock;
    this.#tokens = tokens;
  }

  /** The budget to give LiteRT-LM. */
  static stepsFor(tokens: number): number {
    return tokens + 1;
  }

  take(piece: string): void {
    const count = this.#pieces.push(piece);
    if (count <= this.#tokens) this.#clock.token();
    if (count === 1) this.#clock.start("decode");
  }

  /** Call it as soon as the engine has made all of its steps. */
  end(): void {
    const steps = TokenStream.stepsFor(this.#tokens);
    const [first] = this.#pieces;
    if (first === undefined || this.#pieces.length === steps) return;
    // Tokens that end inside a character have shared a piece. If the first may have, the clock
    // doesn't know when decoding began, and a count that isn't the run's tells it so.
    if (/\P{ASCII}/u.test(first)) {
      this.#clock.token(steps);
      return;
    }
    this.#clock.token(this.#tokens);
    // With just as many times as tokens, it would take each for a token's own.
    if (this.#pieces.length + 1 === this.#tokens) this.#clock.token(this.#tokens);
  }

  get text(): string {
    return this.#pieces.slice(0, -1).join("");
  }
}
