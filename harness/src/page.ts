// The page's main thread. It only relays between the agent and the worker, so that it stays free
// to show that the page is alive.

import { describeFailure, JobFailure, Kind, onUncaught } from "./base/failure.ts";
import { EventStream, type JobOrder, type WorkerMessage } from "./job/events.ts";

const ALIVE_INTERVAL_MS = 2000;
const STOP_PATIENCE_MS = 1000;
/** The agent may leave the browser open, for it to save the worker's compiled wasm. */
const SAVING_MS = 3000;

const requests = new URLSearchParams(location.search);

function jobSocketUrl(): string {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  return `${scheme}://${location.host}/job/${location.hash.slice(1)}`;
}

function relayJob(socket: WebSocket, job: ArrayBuffer): void {
  // By this, an agent that no longer hears the page tells a lost network from a reloaded tab.
  document.title = "Paddock is measuring";
  let worker: Worker | undefined;
  let ended = false;
  const send = ({ bytes, last }: WorkerMessage) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    socket.send(bytes);
    if (!last) return;
    if (requests.has("close")) socket.addEventListener("close", () => window.close());
    socket.close();
  };
  const events = new EventStream(send);
  const fail = (error: unknown) => events.send({ case: "failure", value: describeFailure(error) });
  onUncaught(fail);
  if (requests.has("in-front")) {
    // A phone slows a page that is not on its screen. The agent knows these words.
    const failIfHidden = () => document.hidden && fail(new Error("the page was hidden"));
    document.addEventListener("visibilitychange", failIfHidden);
    setTimeout(failIfHidden, ALIVE_INTERVAL_MS);
  }

  const alive = setInterval(() => events.send({ case: "alive", value: {} }), ALIVE_INTERVAL_MS);
  socket.addEventListener("close", () => {
    clearInterval(alive);
    // If the agent hung up mid-job, the worker still has a GPU device to give back.
    const stop = () => {
      worker?.postMessage("stop");
      setTimeout(() => worker?.terminate(), STOP_PATIENCE_MS);
    };
    setTimeout(stop, ended ? SAVING_MS : 0);
  });

  worker = new Worker("worker.js", { type: "module" });
  worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
    ended ||= data.last;
    send(data);
  };
  worker.onmessageerror = () => fail(new Error("a message from the worker could not be read"));
  // The worker reports its own errors once it runs. A script that didn't load gives a bare Event.
  worker.onerror = (event: Event) => {
    event.preventDefault();
    fail(
      event instanceof ErrorEvent
        ? new Error(`the worker failed: ${event.message}`)
        : new JobFailure(Kind.REQUEST_FAILED, "the browser could not load worker.js"),
    );
  };
  worker.postMessage({ job, openedAt: performance.timeOrigin } satisfies JobOrder, [job]);
}

const socket = new WebSocket(jobSocketUrl());
socket.binaryType = "arraybuffer";
socket.addEventListener("message", ({ data }) => relayJob(socket, data), { once: true });
socket.addEventListener("close", () => {
  document.body.textContent = "Paddock has no more work for this page.";
  // On a guest's device, this page is a frame.
  if (parent !== window) parent.postMessage("ended", location.origin);
});
