// A computer's speed drifts by far more than 1% from one job to the next, and by much less from one
// quarter of a second to the next. So two programs are run together, and paused in turn.
import { setTimeout as sleep } from "node:timers/promises";
import { descendants } from "../../e2e/support/processes.ts";

// Of uneven length, or a timer in the program could fall into a pause every time.
const TURN_MS = { least: 150, most: 300 };
// An agent that is paused for a few seconds gives its job up, as after a sleep.
const HOLD_MS = { paused: 1000, running: 30 };

const now = () => performance.timeOrigin + performance.now();

function signal(pids, name) {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}

const paused = new Set();

// A paused program could not end, or answer Ctrl-C.
process.prependListener("exit", () => {
  for (const program of paused) program.resume();
});

/** A child of this process with all that it starts, and the times for which they were paused. */
export class Pausable {
  #child;
  /** Youngest first, which puts the engine's process near the front. */
  #pids = [];
  #pauses = [];

  constructor(child) {
    this.#child = child;
  }

  pause() {
    const { pid, exitCode, signalCode } = this.#child;
    if (paused.has(this) || exitCode !== null || signalCode !== null) return;
    paused.add(this);
    // Listing processes takes milliseconds, so it waits until those of the last turn have stopped.
    signal(this.#pids, "SIGSTOP");
    this.#pauses.push({ start: now(), end: Number.POSITIVE_INFINITY });
    const pids = [pid, ...descendants(pid).map((found) => found.pid)].toReversed();
    // An orphan is no descendant, and would stay paused for good.
    const orphans = this.#pids.filter((known) => !pids.includes(known));
    signal(orphans, "SIGCONT");
    this.#pids = pids;
    signal(this.#pids, "SIGSTOP");
  }

  resume() {
    if (!paused.delete(this)) return;
    this.#pauses.at(-1).end = now();
    signal(this.#pids, "SIGCONT");
  }

  /** The milliseconds between two moments, since 1970, in which it was not paused. */
  runningMs(from, to) {
    const overlap = ({ start, end }) => Math.max(Math.min(end, to) - Math.max(start, from), 0);
    return this.#pauses.reduce((ms, pause) => ms - overlap(pause), to - from);
  }
}

/** Lets `one` and `other` run only in turn, until `work` is done. Gives its result. */
export async function takeTurns(one, other, work) {
  let done = false;
  const finish = () => {
    done = true;
  };
  work.then(finish, finish);
  for (let [next, last] = [one, other]; !done; [next, last] = [last, next]) {
    last.pause();
    next.resume();
    await sleep(TURN_MS.least + Math.random() * (TURN_MS.most - TURN_MS.least));
  }
  one.resume();
  other.resume();
  return work;
}

/** Keeps `program` all but paused until `work` is done, and leaves it paused. Gives the result. */
export async function holdBack(program, work) {
  const done = work.then(() => true);
  program.pause();
  while (!(await Promise.race([done, sleep(HOLD_MS.paused, false)]))) {
    program.resume();
    await sleep(HOLD_MS.running);
    program.pause();
  }
  return work;
}
