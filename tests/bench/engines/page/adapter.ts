const TRIES = 100;

/** Chromium may give no adapter while its GPU process starts, and an engine asks only once. */
export async function awaitAdapter() {
  for (let tries = 0; tries < TRIES; tries++) {
    if (await navigator.gpu.requestAdapter()) return;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}
