// Serves page/, the engines and the model on loopback, with nothing of the harness or the agent.
import { EventEmitter, once } from "node:events";
import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import { bin } from "../../e2e/support/lab.ts";
import { options } from "./options.ts";

// The scripts in page/ have no types, and so are JavaScript as they stand.
const SCRIPT = "text/javascript";
const TYPES = { ".ts": SCRIPT, ".js": SCRIPT, ".mjs": SCRIPT, ".wasm": "application/wasm" };
const PAGE =
  '<!doctype html><link rel="icon" href="data:,"><script type="module" src="main.ts"></script>';

/** Emits NAME with the JSON that a page posts to /NAME. */
export const posts = new EventEmitter();

function fileAt(path) {
  if (path.startsWith("/model.")) return options.model;
  const [, inTree] = path.split("/models/model/");
  if (inTree) return join(options.model, "../..", inTree);
  return join(
    path.startsWith("/engines/")
      ? join(bin, "../share/paddock")
      : join(import.meta.dirname, "page"),
    path,
  );
}

async function answer(request, response) {
  const path = new URL(request.url, "http://127.0.0.1").pathname;
  response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
  response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  if (request.method === "POST") {
    posts.emit(path.slice(1), await json(request));
    return response.end();
  }
  if (path === "/") return response.setHeader("Content-Type", "text/html").end(PAGE);
  const file = fileAt(path);
  if (!existsSync(file)) return response.writeHead(404).end();
  const range = request.headers.range?.match(/\d+/g).map(Number);
  const [start, end] = range ?? [0, statSync(file).size - 1];
  response.writeHead(range ? 206 : 200, {
    "Content-Type": TYPES[extname(path)] ?? "application/octet-stream",
    "Content-Length": end + 1 - start,
    "Cache-Control": file === options.model ? "no-store" : "max-age=31536000, immutable",
    ETag: '"0"',
  });
  return createReadStream(file, { start, end }).pipe(response);
}

const server = createServer(answer).listen(0, "127.0.0.1").unref();
server.on("connection", (socket) => socket.unref());
await once(server, "listening");

/** The page that does `task`: see page/main.ts. */
export function pageUrl(task) {
  const { backend, threads, tokens } = options;
  const whole = { backend, threads, tokens, modelBytes: statSync(options.model).size, ...task };
  return `http://127.0.0.1:${server.address().port}/#${encodeURIComponent(JSON.stringify(whole))}`;
}
