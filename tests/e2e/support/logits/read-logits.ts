// The logits of llama.cpp's builds, from a bare page. A campaign's checks have a short context, and
// keep only the top tokens.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { bin } from "../lab.ts";

const PAGE = '<!doctype html><script type="module" src="page.ts"></script>';

const BROWSERS = {
  chromium: (profile) => [
    ...["--headless", "--no-sandbox", "--disable-background-networking", "--use-angle=vulkan"],
    ...["--enable-unsafe-webgpu", "--ignore-gpu-blocklist", "--enable-features=Vulkan"],
    ...["--disable-vulkan-surface", "--enable-dawn-features=vulkan_enable_f16_on_nvidia"],
    `--user-data-dir=${profile}`,
  ],
  firefox(profile) {
    const on = ["dom.webgpu.enabled", "dom.webgpu.workers.enabled", "gfx.webgpu.ignore-blocklist"];
    const prefs = on.map((name) => `user_pref("${name}", true);\n`);
    writeFileSync(join(profile, "user.js"), prefs.join(""));
    return ["--headless", "--profile", profile];
  },
};

function serve(tasks, logits, finish) {
  return createServer(async (request, response) => {
    const [, kind, index, offset, length] = request.url.split("/");
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
    const send = (type, file, range) =>
      createReadStream(file, range)
        .on("error", () => response.writeHead(404).end())
        .pipe(response.setHeader("Content-Type", type));
    const type = request.url.endsWith(".wasm") ? "application/wasm" : "text/javascript";
    if (kind === "") return response.setHeader("Content-Type", "text/html").end(PAGE);
    if (kind === "tasks") return response.end(JSON.stringify(tasks));
    if (kind === "engines") return send(type, join(bin, "../share/paddock", request.url));
    if (kind === "model") {
      const start = Number(offset);
      return send(type, tasks[index].model, { start, end: start + Number(length) - 1 });
    }
    if (request.method === "GET") return send(type, join(import.meta.dirname, kind));
    const body = await buffer(request);
    if (kind === "done") finish(String(body));
    else logits[index] = new Float32Array(new Uint8Array(body).buffer);
    return response.end();
  }).listen(0, "127.0.0.1");
}

/**
 * A task has a `bundle` such as "llama.cpp/simd", a `model`, `onGpu` or `threads`, and a `text`. It
 * reads `depth` tokens at once, and gives the logits of the next `positions`, fed one at a time.
 */
export async function readLogits(browser, tasks, { env = process.env, patienceMs = 300_000 } = {}) {
  const sized = tasks.map((task, index) => ({
    ...task,
    index,
    modelBytes: statSync(task.model).size,
  }));
  const logits = [];
  const { promise: done, resolve: finish } = Promise.withResolvers();
  const server = serve(sized, logits, finish);
  await once(server, "listening");
  const profile = mkdtempSync(join(tmpdir(), "paddock-logits-"));
  const url = `http://127.0.0.1:${server.address().port}/`;
  const child = spawn(browser, [...BROWSERS[browser](profile), url], {
    env: { ...env, HOME: profile, __GL_SHADER_DISK_CACHE_PATH: profile },
    stdio: "ignore",
    timeout: patienceMs,
  });
  const exited = once(child, "exit").then(() => `${browser} ended, or took too long`);
  try {
    assert.equal(await Promise.race([done, exited]), "");
  } finally {
    child.kill();
    server.close().closeAllConnections();
    await exited;
    rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
  }
  return tasks.map(({ positions }, index) => {
    const size = logits[index].length / positions;
    return Array.from({ length: positions }, (_, at) =>
      logits[index].subarray(at * size, (at + 1) * size),
    );
  });
}

function logProbabilities(logits) {
  const top = logits.reduce((most, logit) => Math.max(most, logit));
  const sum = logits.reduce((total, logit) => total + Math.exp(logit - top), 0);
  return Float64Array.from(logits, (logit) => logit - top - Math.log(sum));
}

/** The Kullback-Leibler divergence of a reference's probabilities from another's, in nats. */
export function divergence(referenceLogits, logits) {
  const [p, q] = [referenceLogits, logits].map(logProbabilities);
  return p.reduce((sum, logP, token) => sum + Math.exp(logP) * (logP - q[token]), 0);
}
