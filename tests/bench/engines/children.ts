// Ends what a benchmark started, if the benchmark fails or is stopped.

const running = new Set();

// First, so that they are told before their scratch folder goes.
process.prependListener("exit", () => {
  for (const child of running) child.kill("SIGINT");
});
for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => process.exit(130));

export function endOnExit(child) {
  running.add(child);
  child.once("exit", () => running.delete(child));
}
