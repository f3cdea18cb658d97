import assert from "node:assert/strict";
import { test } from "node:test";
import { follow, newPage, openBrowser, signInLink, text, visit } from "./support/dashboard.ts";
import { assertFailed, assertMeasured, campaign, Lab, lavapipeLab } from "./support/lab.ts";

const model = "synthetic:tiny/Q8_0";

test("the WebGPU backend runs in Firefox, and gives the CPU's tokens", async (t) => {
  const lab = lavapipeLab(t);
  const matrix = {
    model,
    browser: "firefox",
    backend: ["webgpu", "cpu"],
    variant: ["jspi", "asyncify"],
  };
  await lab.run(
    campaign(matrix, { tokens: 3, runs: 1, allow_software_gpu: true, consistency: false }),
  );
  const rows = await lab.json("results");
  assert.equal(rows.length, 4);
  for (const row of rows) {
    assertMeasured(row);
    assert.equal(row.flags.includes("software_gpu"), row.backend === "webgpu");
    assert.equal(row.cpu_operations, row.backend === "webgpu" ? "none" : undefined);
    // Firefox has no subgroups, looks for finished work on a timer, and needs WebGPU turned on.
    assert.equal(row.flash_attention, row.backend === "webgpu" ? "off" : "on");
    assert.equal(row.flags.includes("wait_bound"), row.backend === "webgpu");
    assert.equal(row.flags.includes("host_bound"), row.backend === "webgpu");
    assert.equal(row.gpu_overrides, row.backend === "webgpu" ? "blocklist" : undefined);
  }
  const records = await lab.json("runs");
  for (const record of records) {
    const onGpu = record.backend === "webgpu";
    assert.equal(record.gpu_layers, onGpu ? 3 : 0);
    assert.equal(record.gpu_submissions > 0, onGpu);
    assert.equal(record.text, records[0].text);
  }
});

test("the dashboard leads from a WebGPU arm's agreement to its check's raw report", async (t) => {
  const lab = lavapipeLab(t);
  const options = {
    name: "checked",
    tokens: 2,
    runs: 1,
    allow_software_gpu: true,
    consistency: true,
    consistency_tokens: 2,
  };
  await lab.run(campaign({ model, browser: "firefox", backend: "webgpu" }, options));
  const [record] = await lab.json("runs");
  const page = await newPage(await openBrowser(t));
  await visit(page, await signInLink(lab));
  await follow(page, "checked");
  await follow(page, "Agreement");
  assert.match(await text(page), /Q8_0.*100\.0%.*against .*1 of 1/s);
  await follow(page, record.arm);
  await follow(page, "check");
  assert.match(
    await text(page),
    new RegExp(
      `${record.consistency_attempt_id}.*Campaign\\s+checked.*a check of its output.*\\(software\\)`,
      "s",
    ),
  );
});

test("a software adapter is a failure unless the campaign allows one", async (t) => {
  const lab = lavapipeLab(t);
  // With the bus hidden, the agent can't be sure that there is no GPU, and so the browser is tried.
  lab.launcher = "bwrap --die-with-parent --dev-bind / / --tmpfs /sys/bus/pci/devices".split(" ");
  const [row] = await lab.run(campaign({ model, browser: "firefox", backend: "webgpu" }));
  assertFailed(row, "gpu_unsupported", /software/);
  assert.equal((await lab.json("failures"))[0].error_phase, "probe");
});

test("Chromium with no usable adapter gives no figure under a WebGPU label", async (t) => {
  const lab = new Lab(t, { VK_DRIVER_FILES: "/none.json", VK_ICD_FILENAMES: "/none.json" });
  const matrix = { model, backend: ["webgpu", "cpu"] };
  const [cpu, gpu] = await lab.run(campaign(matrix, { rounds: 3, allow_software_gpu: true }));
  assertFailed(gpu, "gpu_unsupported");
  assert.deepEqual([gpu.n, gpu.failures, gpu.not_run], [0, 2, 1]);
  assert.equal(cpu.n, 3);
  const records = await lab.json("runs");
  assert.ok(records.every((record) => record.backend === "cpu" || record.status !== "ok"));
  assert.deepEqual(
    records.filter(({ run }) => run === 1).map(({ regime }) => regime),
    ["first_ever", "cold", "cold"],
  );
});
