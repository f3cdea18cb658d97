// Verdicts and budgets on other metrics than speed, for workloads that are whole chats.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { newPage, openBrowser, text, visit } from "./support/dashboard.ts";
import { Lab, warm } from "./support/lab.ts";
import { tiny } from "./support/served-lab.ts";

test("a campaign about memory and the first token", async (t) => {
  const lab = new Lab(t);
  lab.write("question.txt", "\ufeffWhy tides?\r\n");
  const rows = await lab.run(`rounds = 3\nruns = 2\ncooldown = "0s"\nconsistency = false
baseline = "small"
metric = "memory"
budget = { peak_memory_bytes = "100MB", ttft_ms = "60s" }
workload = { system = "Be brief.", prompt_file = "question.txt", max_tokens = 3 }
arm = [{ name = "small", model = "${tiny}", backend = "cpu" },
  { name = "large", model = "synthetic:135m/Q4_0", backend = "cpu" }]`);
  const runs = await lab.json("runs");

  await t.test("the engine gets the system message and the file's text", async () => {
    const { stdout } = await lab.paddock("attempt", runs[0].attempt_id);
    assert.match(stdout, /Be brief\..*Why tides\?(?!\\r)/);
  });

  await t.test("start-up covers loading and the first token, in first runs only", () => {
    const timed = runs.filter((run) => run.startup_ms !== undefined);
    assert.equal(timed.length, 6);
    for (const run of timed) {
      assert.notEqual(run.regime, "warm");
      assert.ok(run.startup_ms > run.load_ms + run.ttft_ms, JSON.stringify(run));
    }
  });

  await t.test("the table and the report say which arm meets the budget", async () => {
    const budgets = Object.fromEntries(rows.map((row) => [row.arm, row.budget]));
    assert.deepEqual(budgets, { small: "met", large: "missed" });
    const report = join(lab.folder, "report.html");
    await lab.paddock("report", "-o", report);
    const page = await newPage(await openBrowser(t));
    await visit(page, pathToFileURL(report).href);
    assert.match(await text(page), /missed/);
  });

  await t.test("the check judges the file's metric, unless another is named", async () => {
    await lab.refuses(3, /large .*memory/, "compare", "--check");
    await lab.paddock("compare", "--check", "--baseline", "large");
    const [row, ...others] = warm(await lab.json("compare", "--metric", "ttft"));
    assert.deepEqual([row.metric, row.ratio > 1, others], ["ttft_ms", true, []]);
    await lab.refuses(2, /memmory.*memory/, "compare", "--metric", "memmory");
  });

  await t.test("columns are picked by their short names", async () => {
    const { stdout } = await lab.paddock(
      "results",
      "--columns",
      "startup,memory",
      "--format",
      "csv",
    );
    const [header] = stdout.split("\n");
    assert.match(header, /startup_ms,peak_memory_bytes/);
    assert.doesNotMatch(header, /decode_tok_s/);
  });
});
