import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { warm } from "./support/lab.ts";
import { descendants, eventually, isAlive, says } from "./support/processes.ts";
import { ServedLab, tinyCampaign } from "./support/served-lab.ts";

async function labWithComputer(t) {
  const lab = await new ServedLab(t).serve();
  return { lab, computer: await lab.add() };
}

const reasonsNotRun = async (lab, id) =>
  (await lab.json("runs", id)).flatMap((run) =>
    run.status === "not_run" ? run.excluded_reason : [],
  );

test("cancel stops a running browser, and run says what never ran", async (t) => {
  const { lab, computer } = await labWithComputer(t);
  const file = lab.write("c.toml", tinyCampaign({ rounds: 3, runs: 100, tokens: 2000 }));
  const run = lab.start("run", file);
  await eventually("decoding", async () =>
    /decode/.test((await lab.device(computer.device)).status),
  );
  const browser = descendants(computer.agent.child.pid);
  assert.ok(browser.some(({ command }) => command.includes("--type=renderer")));
  await lab.refuses(2, /CAMPAIGN is required/, "campaigns", "cancel");

  const start = Date.now();
  await lab.paddock("campaigns", "cancel", "1");
  await eventually("the browser to end", () => !browser.some(isAlive));
  t.diagnostic(`from the cancel command's start to no browser: ${Date.now() - start} ms`);
  const { status, stderr } = await run.ended;
  assert.equal(status, 0);
  assert.match(stderr, /was cancelled: 0 measured.*\n {2}Not run: \d jobs .*was cancelled/);
  assert.equal((await lab.report((await lab.json("runs"))[0])).ending, "ENDING_INTERRUPTED");
});

describe("steering", { concurrency: 2 }, () => {
  test("a broken browser is quarantined, and returns once it is mended", async (t) => {
    const { lab, computer } = await labWithComputer(t);
    computer.setBrowser("broken");
    const id = await lab.submit(tinyCampaign({ rounds: 3 }));
    const watch = lab.start("campaigns", "watch", id);
    const device = await lab.deviceBecomes(computer.device, "quarantined");
    assert.match(device.status, /chromium is quarantined/);
    await says(watch, /waiting for chromium to pass a health check/);
    assert.equal((await lab.campaign(id)).failed, 3);

    computer.setBrowser("broken", false);
    const { failed, measured, not_run } = await lab.finish(id);
    assert.deepEqual([failed, measured, not_run], [3, 3, 0]);
    const { events } = await lab.deviceBecomes(computer.device, "idle");
    assert.match(events.at(-1).what, /health check/);
  });

  test("labels choose devices, and whatever waits says why", async (t) => {
    const { lab, computer } = await labWithComputer(t);
    const { device } = computer;
    const other = await lab.add();
    await lab.paddock("devices", "label", "*", "fast", "rack 1");
    await lab.paddock("devices", "label", other.device, "rack 1", "--remove");
    await lab.refuses(2, /nobody/, "devices", "label", device, "lost", "--also", "nobody");
    await lab.refuses(
      2,
      /is a device; write --also/,
      "devices",
      "label",
      device,
      other.device,
      "ci",
    );
    await lab.refuses(2, /no device matches x\*/, "devices", "drain", "x*");
    assert.deepEqual(
      (await lab.json("devices")).map(({ labels }) => labels),
      [["fast", "rack 1"], ["fast"]],
    );

    computer.setBrowser("held");
    const file = lab.write("c.toml", tinyCampaign({ rounds: 2 }, 'labels = ["rack 1"]'));
    const run = lab.start("run", file);
    await says(run, new RegExp(`Left out: ${other.device}: .*rack 1`));
    await computer.browserIsHeld();
    await lab.paddock("devices", "drain", device, "--reason", "new fan");
    computer.setBrowser("held", false);
    const watch = lab.start("campaigns", "watch");
    await says(watch, /waiting for `paddock devices resume` \(drained .*new fan/);
    const { stdout } = await lab.paddock("devices", "show", device);
    assert.match(stdout, /state +drained\n.*new fan.* 1 {2}waiting for `paddock devices resume`/s);

    await lab.paddock("campaigns", "pause");
    await lab.paddock("devices", "resume", device, "--reason", "fitted");
    await lab.paddock("campaigns", "priority", "1", "-7");
    await says(watch, /waiting for `paddock campaigns resume`/);

    // Neither command takes the folder from `serve`, nor ends the pause, by coming back.
    const heard = [run.stderr.length, watch.stderr.length];
    assert.equal((await lab.stop("SIGTERM")).status, 0);
    for (const command of [run, watch]) await says(command, /Waiting for the lab at/);
    await lab.serve();
    await says(run, /Waiting for the lab.*1\/2 jobs, paused/s, heard[0]);
    await says(watch, /Waiting for the lab.*1\/2 jobs, paused/s, heard[1]);
    const { state, priority } = await lab.campaign(1);
    assert.deepEqual([state, priority], ["paused", -7]);

    await lab.paddock("campaigns", "resume");
    for (const command of [run, watch]) {
      const { status, stderr } = await command.ended;
      assert.equal(status, 0, stderr);
      assert.match(stderr, /has finished: 2 measured, 0 failed, 0 not run/);
    }
    assert.match((await lab.device(device)).events.at(-1).what, /resumed .*fitted/);
  });

  test("a campaign ends without a device that never comes back", async (t) => {
    const { lab, computer } = await labWithComputer(t);
    await computer.stop();
    await lab.deviceBecomes(computer.device, "offline");
    const gone = await lab.submit(tinyCampaign({ rounds: 2 }, 'offline = true\npatience = "1s"'));
    const late = await lab.submit(tinyCampaign({ deadline: "1s" }, "offline = true"));
    const left = await lab.submit(tinyCampaign({}, "offline = true"));
    const watch = lab.start("campaigns", "watch", left);
    await says(watch, /waiting for its agent to connect \(last seen/);
    watch.child.kill("SIGINT");
    assert.equal((await watch.ended).status, 130);

    const { stderr } = await lab.paddock("campaigns", "watch", gone);
    assert.match(stderr, /has finished: .*2 not run.\n {2}Not run: 2 jobs on .* away/);
    assert.deepEqual(await reasonsNotRun(lab, gone), ["device_offline", "device_offline"]);
    assert.equal((await lab.finish(late)).state, "expired");
    assert.deepEqual(await reasonsNotRun(lab, late), ["deadline"]);

    // With no coordinator, steering still works, and nothing hangs.
    await lab.stop("SIGTERM");
    await lab.refuses(2, /nothing dispatches campaign 3; start .* serve/, "campaigns", "watch");
    assert.match((await lab.paddock("campaigns", "pause")).stderr, /is paused/);
    assert.match((await lab.paddock("campaigns", "resume")).stderr, /nothing dispatches/);
    assert.match((await lab.paddock("campaigns", "cancel", left)).stderr, /was cancelled/);
    assert.deepEqual(await reasonsNotRun(lab, left), ["cancelled"]);
  });

  test("the job of an agent that was frozen is void, and repeated", async (t) => {
    const { lab, computer } = await labWithComputer(t);
    computer.setBrowser("held");
    const id = await lab.submit(tinyCampaign());
    await computer.browserIsHeld();
    computer.agent.child.kill("SIGSTOP");
    computer.setBrowser("held", false);
    await sleep(8000);
    computer.agent.child.kill("SIGCONT");

    await lab.finish(id);
    const [first] = await lab.json("runs");
    assert.deepEqual([first.error_cause, Boolean(first.counted)], ["agent_lost", false]);
    assert.equal((await lab.report(first)).ending, "ENDING_SLEPT");
    assert.equal(warm(await lab.json("results"))[0].n, 1);
  });
});
