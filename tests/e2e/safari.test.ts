import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { AppleLab } from "./support/apple.ts";
import { assertMeasured, campaign, Lab, warm } from "./support/lab.ts";
import { eventually, isAlive } from "./support/processes.ts";

const model = "synthetic:tiny/Q8_0";

test("WebKit runs the Asyncify build through its driver, with run 1's regime unknown", async (t) => {
  const lab = new Lab(t);
  const file = lab.write("campaign.toml", campaign({ model, browser: "webkit" }));
  const rows = await lab.json("run", file);
  assert.deepEqual(rows.map(({ regime }) => regime).sort(), ["unknown", "warm"]);
  const [row] = warm(rows);
  assertMeasured(row);
  assert.equal(row.buildType, "asyncify");
  assert.match(row.browser_version, /^2\.\d+/);

  const { environment } = await lab.report((await lab.json("runs"))[0]);
  assert.ok(environment.cross_origin_isolated);
  assert.match(environment.user_agent, /Linux.*AppleWebKit/);
});

test("WebKit runs the SIMD build where it has shared memory, as Safari does", async (t) => {
  const lab = new Lab(t);
  const script = '#!/bin/sh\nJSC_useSharedArrayBuffer=1 exec WebKitWebDriver "$@"\n';
  lab.env.PADDOCK_WEBKIT = lab.write("driver", script);
  chmodSync(lab.env.PADDOCK_WEBKIT, 0o755);
  const [row] = await lab.run(campaign({ model, browser: "webkit" }));
  assertMeasured(row);
  assert.equal(row.buildType, "simd");
});

test("Safari's faults are advice, and its session is closed however the agent ends", async (t) => {
  const lab = new AppleLab(t);
  const { mac } = lab;
  await lab.serve();
  mac.set("refusal", "You must enable 'Allow remote automation' in the Developer section");
  let agent = lab.runAgent();
  await lab.deviceWhere("the Mac", ({ state }) => state === "idle");
  const matrix = { model, browser: "safari" };
  await lab.submit(campaign(matrix, { rounds: 9, runs: 100, tokens: 1000, cooldown: "1s" }));

  const { advice, browsers } = await lab.deviceWhere("advice", (row) => row.advice.length);
  mac.unset("refusal");
  assert.match(advice[0], /safaridriver --enable/);
  assert.equal(browsers[0].version, "26.1 (21622.2.11.11.9)");

  for (const signal of ["SIGTERM", "SIGKILL"]) {
    await lab.deviceWhere("a run", ({ status }) => status.endsWith("decode"));
    const processes = mac.processes();
    assert.equal(mac.openSessions(), 1);
    agent.child.kill(signal);
    await agent.ended;
    await eventually("WebKit to end", () => !processes.some(isAlive));
    assert.equal(mac.openSessions(), 0, signal);
    if (signal === "SIGKILL") break;

    assert.deepEqual((await lab.json("devices"))[0].advice, []);
    agent = lab.runAgent();
  }
});
