// Quick looks, automatic rounds, and campaigns that are run again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertMeasured, campaign, Lab, warm } from "./support/lab.ts";
import { Computer, ServedLab, tiny } from "./support/served-lab.ts";
import { tinyModel } from "./support/tiny-model.ts";

const noGpu = { VK_DRIVER_FILES: "/none.json", VK_ICD_FILENAMES: "/none.json" };

test("bench measures a model with no file, and says that it is a quick look", async (t) => {
  const lab = new Lab(t, noGpu);
  const model = lab.write("my model, small.gguf", await tinyModel(t));
  await lab.refuses(2, /is a model, and not a campaign file; `paddock bench '/, "run", model);

  const { stdout, stderr } = await lab.paddock("bench", model, "--set", "max_time=1s");
  assert.match(stdout, /^This is a quick look.*pp64 tg32.* cpu +warm +[\d.]+ .*within .*rested/s);
  assert.match(stderr, /small\.gguf: decode [\d.]+ tok\/s, prefill [\d.]+ tok\/s after \d round/m);
  const counted = (await lab.json("runs")).filter((run) => run.counted);
  assert.ok(counted.every(({ flags, rest_s }) => flags.includes("auto_cooldown") && rest_s >= 0));
  assert.equal(counted[0].rest_reason.replace("temperature", "idle"), "idle");
  assert.ok(!counted.some(({ flags }) => flags.includes("short_cooldown")));
});

test("bench takes llama-bench's lists", async (t) => {
  const lab = new Lab(t, noGpu);
  const options = "-p 8-16*2 -n 4 -d 0,8 -t 1 -r 1 --backend cpu --set consistency=false";
  const rows = await lab.json("bench", "-m", tiny, ...options.split(" "));
  assert.deepEqual(
    rows.map((row) => [row.workload, row.threads, row.n, row.decode_tok_s > 0]),
    [
      ["pp16", 1, 1, false],
      ["pp16 @d8", 1, 1, false],
      ["pp8 tg4", 1, 1, true],
      ["pp8 tg4 @d8", 1, 1, true],
    ],
  );
  await lab.refuses(2, /--n-prompt takes up to 100 whole numbers/, "bench", tiny, "-p", "2-9*1");
  await lab.refuses(2, /name a model/, "bench");
});

test("a campaign from standard input goes on until it is decided", async (t) => {
  const lab = new Lab(t);
  const set = ["rounds=auto", "baseline=small", "threshold=10%"].flatMap((it) => ["--set", it]);
  const run = lab.start("run", "-", ...set);
  run.child.stdin.end(`runs = 2\ncooldown = "0s"\nconsistency = false
workload = { prompt_tokens = 2, max_tokens = 3 }
arm = [{ name = "small", model = "${tiny}", backend = "cpu" },
  { name = "large", model = "synthetic:135m/Q4_0", backend = "cpu" }]`);
  const { status, stderr } = await run.ended;
  assert.equal(status, 0, stderr);
  assert.match(stderr, /large over small: decode 0\.\d+ after 1 round/);
  assert.match(stderr, /large is slower.*The check failed.*compare 1 --check/s);
  await lab.refuses(3, /large is slower, against small/, "compare", "stdin", "--check");
  assert.equal(warm(await lab.json("compare"))[0].threshold, 0.1);
  await lab.refuses(2, /nothing left/, "campaigns", "extend", "stdin");

  const [{ n }] = await lab.json("results");
  const rows = warm(await lab.json("campaigns", "extend", "stdin", "--rounds", "1"));
  assert.deepEqual(
    rows.map((row) => row.n),
    [n + 1, n + 1],
  );
});

test("a served lab retries what was given up", async (t) => {
  const lab = await new ServedLab(t).serve();
  const computer = await lab.add(new Computer(t));
  computer.setBrowser("held");
  const id = await lab.submit(campaign({ model: tiny }, { rounds: 2 }));
  await computer.browserIsHeld();
  await lab.refuses(2, /has not ended/, "campaigns", "retry", id);
  await lab.paddock("campaigns", "cancel", id);
  await lab.finish(id);
  computer.setBrowser("held", false);

  const viewer = await lab.logIn("viewer");
  await viewer.refuses(1, /needs the role operator/, "campaigns", "retry", id);
  const [row] = warm(await lab.json("campaigns", "retry", id));
  assertMeasured(row);
  assert.deepEqual([row.n, row.not_run, (await lab.campaign(id)).state], [2, 0, "finished"]);
  assert.equal((await lab.json("audit")).at(-1).action, "campaign.retry");
});
