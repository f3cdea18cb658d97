// Real campaigns on a quiet computer, a busy one, and one whose browser freezes.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { campaign, Lab, warm } from "./support/lab.ts";
import { descendants, eventually, rendererWithModel, start } from "./support/processes.ts";

/** Two identical arms. */
const twins = (name, model, tokens) =>
  campaign({ model }, { name, rounds: 3, runs: 3, tokens, prompt: "Hi" })
    .replace("[matrix]", '[[arm]]\nname = "A"')
    .replace(/\[\[arm\]\]\nname = "A"([^[]*)/, '$&[[arm]]\nname = "B"$1');

/** So wide that noise never decides it. */
const check = (lab) =>
  lab.start("compare", "--baseline", "A", "--check", "--threshold", "90%").ended;

test("a quiet computer passes, and a busy one is flagged and undecided", async (t) => {
  const lab = new Lab(t);
  for (const row of await lab.run(twins("quiet", "synthetic:tiny/Q8_0", 256))) {
    assert.ok(!row.flags.includes("busy_host"), JSON.stringify(await lab.json("runs")));
  }
  const quiet = await check(lab);
  assert.equal(quiet.status, 0, quiet.stderr);

  const spin = [
    "--eval",
    "setTimeout(process.exit, 120_000); setInterval(() => { for (const end = Date.now() + 1000; Date.now() < end; ); })",
  ];
  for (let cpu = 0; cpu < availableParallelism(); cpu += 2) start(t, process.execPath, spin);
  for (const row of await lab.run(twins("busy", "synthetic:tiny/Q8_0", 256))) {
    assert.ok(row.flags.includes("busy_host"));
  }
  assert.ok((await lab.json("runs")).every((run) => run.other_cpus > 0.3));
  const busy = await check(lab);
  assert.equal(busy.status, 4);
  assert.match(busy.stderr, /the host was quiet in fewer than 3 rounds/);
});

/** Stops the browser for 4 s, once it has had its model for that many seconds of CPU time. */
async function runWithFreeze(lab, seconds) {
  const file = lab.write(
    "c.toml",
    campaign({ model: "synthetic:135m/Q8_0" }, { runs: 4, tokens: 96 }).replace(
      /prompt = .*/,
      "prompt_tokens = 2",
    ),
  );
  const run = lab.start("run", file, "--format", "json");
  const renderer = await rendererWithModel(run.child.pid);
  await eventually("decoding", () =>
    descendants(run.child.pid).some(
      ({ pid, cpuSeconds }) => pid === renderer.pid && cpuSeconds > renderer.cpuSeconds + seconds,
    ),
  );
  process.kill(renderer.pid, "SIGSTOP");
  await sleep(4000);
  process.kill(renderer.pid, "SIGCONT");

  const rows = JSON.parse((await run.ended).stdout);
  const frozen = (await lab.json("runs")).filter((record) => record.inter_token_max_ms > 3900);
  return { rows, frozen };
}

test("a run in which the browser froze is left out, visibly", async (t) => {
  let { rows, frozen } = await runWithFreeze(new Lab(t), 1.5);
  // A freeze can also fall in the load, or between two runs.
  for (const seconds of [2.5, 3.5]) {
    if (frozen.length === 0) ({ rows, frozen } = await runWithFreeze(new Lab(t), seconds));
  }
  assert.deepEqual(
    frozen.map((record) => [record.counted, record.excluded_reason]),
    [[false, "stalled"]],
  );
  assert.ok(rows.find(({ regime }) => regime === frozen[0].regime).flags.includes("stalled"));
  assert.ok(warm(rows)[0].decode_tok_s > 1.2 * frozen[0].decode_tok_s);
});
