import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertMeasured, bin, campaign, Lab, warm } from "./support/lab.ts";
import { descendants, eventually, isAlive, rendererWithModel, start } from "./support/processes.ts";

const tiny = "synthetic:tiny/Q8_0";

test("Ctrl-C keeps what was measured, and the command that it prints goes on", async (t) => {
  const lab = new Lab(t);
  const file = lab.write("campaign.toml", campaign({ model: tiny }, { rounds: 3, cooldown: "2s" }));
  const run = lab.start("run", file);
  await eventually("the second job", () => run.stderr.includes("round 2"));
  run.child.kill("SIGINT");
  const { status, stderr } = await run.ended;
  assert.equal(status, 130);

  const [before] = warm(await lab.json("results"));
  assertMeasured(before);
  assert.ok(before.flags.includes("unfinished"));
  assert.deepEqual(before.error_causes, ["cancelled"]);
  const measured = (await lab.json("runs")).filter(({ counted }) => counted);

  // Another campaign leaves the stopped one alone.
  await lab.run(campaign({ model: tiny }, { name: "other" }));
  assert.equal((await lab.json("campaigns"))[0].state, "stopped");

  const resumed = await start(t, "sh", ["-c", /To go on: +(.*)/.exec(stderr)[1]]).ended;
  assert.equal(resumed.status, 0, resumed.stderr);
  assert.equal(warm(await lab.json("results", "1"))[0].n, 3);
  assert.deepEqual((await lab.json("runs", "1")).slice(0, measured.length), measured);
});

for (const victim of ["paddock", "its agent"]) {
  test(`no browser outlives kill -9 of ${victim}, and the campaign can finish`, async (t) => {
    const lab = new Lab(t);
    const text = campaign({ model: "synthetic:135m/Q4_0" }, { tokens: 24 });
    const run = lab.start("run", lab.write("campaign.toml", text));
    await rendererWithModel(run.child.pid);
    const processes = descendants(run.child.pid);
    process.kill(victim === "paddock" ? run.child.pid : processes[0].pid, "SIGKILL");
    await eventually("every process to end", () => !processes.some(isAlive));
    await run.ended;

    const [row] = warm(await lab.json("run", "--resume", "1"));
    assertMeasured(row);
    assert.deepEqual(row.error_causes, [victim === "paddock" ? "cancelled" : "agent_lost"]);
  });
}

test("serve takes an invited agent, and a detached campaign", async (t) => {
  const lab = new Lab(t);
  const file = lab.write("campaign.toml", campaign({ model: tiny }));
  for (const command of [["invite"], ["run", file, "--detach"]]) {
    const { status, stderr } = await lab.start(...command).ended;
    assert.equal(status, 2);
    assert.match(stderr, /start `.* serve` first/);
  }

  const serve = lab.start("serve", "--listen", "127.0.0.1:0");
  await eventually("serve", () => serve.stderr.includes("Next:"));
  assert.equal((await lab.start("serve", "--listen", "127.0.0.1:0").ended).status, 2);
  assert.match((await lab.start("run", file).ended).stderr, /no devices; `paddock invite`/);

  const data = ["--data", join(lab.folder, "agent")];
  const { token } = await lab.json("invite");
  assert.equal((await lab.startAgent(...data, "join", token).ended).status, 0);
  lab.startAgent(...data, "run");
  await eventually("the agent", async () => (await lab.json("devices"))[0]?.state === "idle");

  assert.equal((await lab.paddock("run", file, "--detach")).stdout, "1\n");
  await eventually("the end", async () => (await lab.json("campaigns"))[0].state === "finished");
  assertMeasured(warm(await lab.json("results"))[0]);
  for (const name of ["", "authority.pem", "endpoint.json", "lab.sqlite"]) {
    assert.equal(statSync(join(lab.data, name)).mode & 0o077, 0, name);
  }
  serve.child.kill("SIGTERM");
  assert.equal((await serve.ended).status, 0);
});

test("an agent that is set up wrongly says why, and a closed pipe stops no campaign", async (t) => {
  const lab = new Lab(t, { PADDOCK_CHROMIUM: "/no/such/browser" });
  const file = lab.write("campaign.toml", campaign({ model: tiny }));
  const { status, stderr } = await lab.start("run", file).ended;
  assert.equal(status, 1);
  assert.match(stderr, /PADDOCK_CHROMIUM/);

  lab.env.PADDOCK_CHROMIUM = process.env.PADDOCK_CHROMIUM;
  const run = lab.start("run", file);
  run.child.stderr.destroy();
  assert.match((await run.ended).stdout, /warm/);
});

test("two runs at once share the lab, and this computer stays one device", async (t) => {
  const lab = new Lab(t);
  const runs = ["one", "two"].map((name) =>
    lab.json("run", lab.write(`${name}.toml`, campaign({ model: tiny }, { rounds: 2 }))),
  );
  for (const rows of await Promise.all(runs)) assert.equal(warm(rows)[0].n, 2);
  assert.equal((await lab.json("devices")).length, 1);
});

test("on a terminal, run shows live progress, and asks before 8 hours of work", async (t) => {
  const lab = new Lab(t);
  const onTerminal = (text, answer) => {
    const env = { ...lab.env, TERM: "xterm", BIN: bin, DATA: lab.data, FILE: lab.write("c", text) };
    const command = '"$BIN/paddock" --data "$DATA" run "$FILE"';
    const script = start(t, "script", ["-qec", command, "/dev/null"], { env });
    script.child.stdin.write(answer);
    return script.ended;
  };
  const declined = await onTerminal(campaign({ model: tiny }, { cooldown: "9h" }), "n\n");
  assert.match(declined.stdout, /more than 8 hours/);
  assert.deepEqual(await lab.json("campaigns"), []);

  const { status, stdout } = await onTerminal(campaign({ model: tiny }, { cooldown: "2s" }), "");
  assert.equal(status, 0);
  assert.match(stdout, /\[-+\] 0\/1 jobs, about \d+ s left\r\n.*round 1, cooldown/);
});
