// The least that a worker must do to run Paddock's wasm.
import { awaitAdapter } from "./adapter.ts";

const PREFILL_STEP = 1;

function check(answer) {
  if (answer.error) throw new Error(answer.message);
  return answer;
}

async function work({ variant, backend, threads, modelBytes, prompt, tokens, runs }) {
  if (backend === "webgpu") await awaitAdapter();
  const { default: start } = await import(`/engines/llama.cpp/${variant}/engine.js`);
  const ignore = () => {};
  const module = await start({ helperThreads: threads - 1, onLog: ignore, onFatal: ignore });
  const read = (offset, length, address) => {
    const call = new XMLHttpRequest();
    call.open("GET", "/model.gguf", false);
    call.responseType = "arraybuffer";
    call.setRequestHeader("Range", `bytes=${offset}-${offset + length - 1}`);
    call.send();
    module.HEAPU8.set(new Uint8Array(call.response), address);
    return true;
  };
  const file = { name: "model.gguf", size: modelBytes, read };
  check(await module.loadModel([file], backend === "webgpu"));
  check(await module.prepare(prompt, 0, tokens, threads));
  await fetch("/loaded", { method: "POST", body: "{}" });

  const done = [];
  while (done.length < runs) {
    const run = { tokenTimesMs: [] };
    let start = 0;
    const onToken = () => run.tokenTimesMs.push(performance.now() - start);
    const onStep = (step) => {
      if (step === PREFILL_STEP) [run.startedAt, start] = [Date.now(), performance.now()];
    };
    const { textBytes: _text, ...figures } = check(await module.generate(onStep, onToken));
    done.push({ ...figures, ...run });
  }
  return done;
}

addEventListener("message", ({ data }) =>
  work(data).then(postMessage, (error) => postMessage({ error: String(error) })),
);
