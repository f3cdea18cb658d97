import assert from "node:assert/strict";
import { createHash, randomInt } from "node:crypto";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { campaign, warm } from "./support/lab.ts";
import { assertNothingLostOrDoubled, spooled } from "./support/nothing-lost.ts";
import { descendants, eventually, findBrowser, isAlive, says } from "./support/processes.ts";
import { ServedLab, tiny, tinyCampaign } from "./support/served-lab.ts";

// It fixes the order of the faults and their delays. The machine's own timing still varies.
const seed = process.env.PADDOCK_CHAOS_SEED ?? String(randomInt(2 ** 31));
let draws = 0;
const random = () =>
  createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;

const shuffled = (items) =>
  items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);

const faults = {
  async "kill the coordinator"({ lab }) {
    await lab.stop("SIGKILL");
    await sleep(1000 * random());
    await lab.serve();
  },
  async "kill the agent"({ computer }) {
    const processes = descendants(computer.agent.child.pid);
    await computer.stop("SIGKILL");
    computer.agent.leftInSpool = spooled(computer);
    await eventually("its browser to end", () => !processes.some(isAlive));
    computer.run();
  },
  async "kill the browser"({ computer, keepBusy }) {
    await eventually("a browser to kill", async () => {
      await keepBusy();
      const browser = findBrowser(computer.agent.child.pid);
      return browser && isAlive(browser) && process.kill(browser.pid, "SIGKILL");
    });
  },
  "reset the connection": ({ lab }) => lab.relay.reset(),
};

// The second test spends its time waiting, and so costs none beside the first.
describe("a campaign finishes by itself, with nothing lost or doubled", { concurrency: 2 }, () => {
  test(`after kill -9 and resets at random moments (PADDOCK_CHAOS_SEED=${seed})`, async (t) => {
    const lab = await new ServedLab(t).serve();
    const computer = await lab.add();
    const arms = campaign({ model: [tiny, "synthetic:tiny/Q4_0"] }, { rounds: 3 });
    // The next campaign may be due before the agent is back from a fault.
    const text = `${arms}\n[devices]\noffline = true\n`;
    const runs = [];
    const keepBusy = async () => {
      if (runs.length > 0 && runs.at(-1).child.exitCode === null) return;
      runs.push(lab.start("run", lab.write("campaign.toml", text), "--format", "json"));
      await says(runs.at(-1), /Campaign \d+ is in the lab/);
    };

    const seen = [];
    const twice = ["kill the coordinator", "reset the connection"];
    for (const fault of shuffled([...Object.keys(faults), ...twice])) {
      const before = computer.agent.stderr.length;
      await eventually("a job to start", async () => {
        await keepBusy();
        return /attempt \w+ starts/.test(computer.agent.stderr.slice(before));
      });
      seen.push(...(await lab.json("runs")).filter(({ status }) => status === "ok"));
      const delay = Math.round(2000 * random());
      await sleep(delay);
      t.diagnostic(`${fault}, ${delay} ms into a job`);
      await faults[fault]({ lab, computer, keepBusy });
    }

    for (const run of runs) {
      const { status, stdout, stderr } = await run.ended;
      assert.equal(status, 0, stderr);
      // A round is given up only after three faults, and then for both arms.
      const [one, other] = warm(JSON.parse(stdout));
      assert.ok(one.n >= 2 && other.n >= 2, stdout);
    }
    const records = await assertNothingLostOrDoubled(lab, computer);
    const sample = (run) => `${run.attempt_id} ${run.run} ${run.decode_tok_s}`;
    const stored = new Set(records.map(sample));
    assert.deepEqual(
      seen.filter((run) => !stored.has(sample(run))),
      [],
    );
  });

  test("after its connections silently stop carrying anything", async (t) => {
    const lab = await new ServedLab(t).serve();
    const computer = await lab.add();
    const viewer = await lab.logIn("viewer");
    computer.setBrowser("held");
    const id = await lab.submit(tinyCampaign({ rounds: 2 }));
    const watch = viewer.start("campaigns", "watch", id);
    await says(watch, /0\/2 jobs/);
    await computer.browserIsHeld();
    lab.relay.blackHole();
    computer.setBrowser("held", false);

    await says(computer.agent, /lost the coordinator: no answer/);
    const { status, stderr } = await watch.ended;
    assert.equal(status, 0, stderr);
    assert.match(stderr, /Waiting for the lab at .*has finished: 2 measured/s);
    await assertNothingLostOrDoubled(lab, computer);
  });
});
