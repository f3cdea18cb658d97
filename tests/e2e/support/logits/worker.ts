// Reads a text with one build of llama.cpp, and posts the logits of its last positions. It has no
// types, and so is JavaScript as it stands.

function check(answer) {
  if (answer.error) throw new Error(answer.message);
  return answer;
}

async function work({ index, bundle, onGpu, threads = 1, modelBytes, text, depth, positions }) {
  const { default: start } = await import(`/engines/${bundle}/engine.js`);
  const onFatal = (error) => postMessage({ error });
  const module = await start({ helperThreads: threads - 1, onLog() {}, onFatal });
  const read = (offset, length, address) => {
    const call = new XMLHttpRequest();
    call.open("GET", `/model/${index}/${offset}/${length}`, false);
    call.responseType = "arraybuffer";
    call.send();
    module.HEAPU8.set(new Uint8Array(call.response), address);
    return true;
  };
  check(await module.loadModel([{ name: "model.gguf", size: modelBytes, read }], Boolean(onGpu)));
  const ids = check(await module.prepare(text, 0, 2, threads)).promptTokenIds;
  if (ids.length < depth + positions) throw new Error(`the text has only ${ids.length} tokens`);
  const rows = [];
  const fed = ids.slice(depth, depth + positions);
  check(await module.logits(ids.slice(0, depth), fed, (logits) => rows.push(logits.slice())));
  await fetch(`/logits/${index}`, { method: "POST", body: new Blob(rows) });
}

addEventListener("message", ({ data }) =>
  work(data).then(
    () => postMessage({}),
    (error) => postMessage({ error: String(error) }),
  ),
);
