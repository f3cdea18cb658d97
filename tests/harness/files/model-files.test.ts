import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import type { ModelFile } from "../../../harness/src/adapter-api.ts";
import { Kind } from "../../../harness/src/base/failure.ts";
import { agentFile } from "../../../harness/src/files/agent-file.ts";
import { downloadHubFile } from "../../../harness/src/files/hub-file.ts";
import { assertFails } from "../support.ts";

// Larger than two of the parts in which a download is kept.
const BYTES = randomBytes(35_000_000);
const SHA256 = createHash("sha256").update(BYTES).digest("hex");

async function serve(t: TestContext, listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

async function read(file: ModelFile, offset: number, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  await file.read(offset, length, (chunk, at) => bytes.set(chunk, at));
  return bytes;
}

test("a read from the agent is one request for just those bytes, past 2 GB too", async (t) => {
  const ranges: unknown[] = [];
  const url = await serve(t, (request, response) => {
    ranges.push(request.headers.range);
    response.writeHead(206, { "Content-Range": "bytes 3000000000-3000499999/4000000000" });
    response.end(BYTES.subarray(0, 500_000));
  });
  const bytes = await read(agentFile(url, "m.gguf", 4e9), 3e9, 500_000);
  assert.ok(bytes.equals(BYTES.subarray(0, 500_000)));
  assert.deepEqual(ranges, ["bytes=3000000000-3000499999"]);
});

test("an answer with other bytes than those asked for is refused", async (t) => {
  const url = await serve(t, (_, response) => {
    response.writeHead(206, { "Content-Range": "bytes 0-3/100" }).end("GGUF");
  });
  const work = () => read(agentFile(url, "m.gguf", 100), 4, 4);
  await assertFails(work, Kind.REQUEST_FAILED, /got bytes 0-3\/100/);
});

test("an answer that is too long never overruns the destination", async (t) => {
  const url = await serve(t, (_, response) => {
    response.writeHead(206, { "Content-Range": "bytes 0-3/100" }).end("GGUF and more");
  });
  const work = () => read(agentFile(url, "m.gguf", 100), 0, 4);
  await assertFails(work, Kind.REQUEST_FAILED, /more than the expected 4 bytes/);
});

test("a hub file is downloaded once, and read in any pieces", async (t) => {
  let requests = 0;
  const url = await serve(t, (_, response) => {
    requests++;
    response.end(BYTES);
  });
  const file = await downloadHubFile(url, "m.gguf", BYTES.length, SHA256);
  assert.ok((await read(file, 7, BYTES.length - 7)).equals(BYTES.subarray(7)));
  assert.ok((await read(file, 0, 5)).equals(BYTES.subarray(0, 5)));
  assert.equal(requests, 1);
});

test("a hub's refusal carries its status", async (t) => {
  const url = await serve(t, (_, response) => response.writeHead(404).end());
  const work = () => downloadHubFile(url, "m.gguf", BYTES.length, SHA256);
  await assertFails(work, Kind.REQUEST_FAILED, /m\.gguf from the hub: HTTP 404/, 404);
});

test("a download of the wrong size or hash is refused", async (t) => {
  const url = await serve(t, (_, response) => response.end("GGUF"));
  await assertFails(() => downloadHubFile(url, "m", 5, SHA256), Kind.REQUEST_FAILED, /4 of 5/);
  await assertFails(() => downloadHubFile(url, "m", 4, SHA256), Kind.REQUEST_FAILED, /SHA-256/);
});

test("a connection that breaks mid-download has no status", async (t) => {
  const url = await serve(t, (_, response) => {
    response.writeHead(200, { "Content-Length": 100 }).write("GGUF", () => response.destroy());
  });
  const work = () => downloadHubFile(url, "m.gguf", 100, SHA256);
  await assertFails(work, Kind.REQUEST_FAILED, /could not fetch m\.gguf/, 0);
});
