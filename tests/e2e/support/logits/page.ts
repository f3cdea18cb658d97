// Gives each task a worker of its own.

const tasks = await (await fetch("/tasks")).json();
// Chromium may give no adapter while its GPU process starts, and an engine asks only once.
for (let tries = 0; tries < 100 && !(await navigator.gpu?.requestAdapter()); tries++) {
  await new Promise((resolve) => setTimeout(resolve, 50));
}

let failure = "";
for (const task of tasks) {
  const worker = new Worker("worker.ts", { type: "module" });
  const { error } = await new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => resolve({ error: message });
    worker.postMessage(task);
  });
  worker.terminate();
  if (error) failure += `${task.bundle} with ${task.model}: ${error}\n`;
}
await fetch("/done", { method: "POST", body: failure });

export {};
