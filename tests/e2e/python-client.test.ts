// The Python client against `paddock serve`. What the command does is the standard.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, existsSync, globSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sampleRecords } from "./support/api-clients.ts";
import { campaign, fixture, Lab, root } from "./support/lab.ts";
import { eventually, says, start } from "./support/processes.ts";
import { python, saidBy, startPython, venv } from "./support/python-client.ts";
import { ServedLab, tiny, tinyCampaign } from "./support/served-lab.ts";

const gguf = readFileSync(fixture("PADDOCK_TEST_ONNX", "tiny.gguf"));

const OFFLINE = "[devices]\noffline = true\n";

/** Somebody whose login is in the default folder. */
function logIn(lab, role) {
  const person = new Lab(lab.test);
  Object.assign(person.env, { HOME: person.folder, XDG_DATA_HOME: "" });
  person.data = join(person.folder, ".local/share/paddock");
  return lab.logIn(role, person);
}

/** Its one device is offline, so that jobs wait for it. */
async function idleLab(t) {
  const lab = await new ServedLab(t).serve();
  const computer = await lab.add();
  await computer.stop();
  return { lab, computer, ada: await logIn(lab, "operator") };
}

function writeMlc(person, folder, dataPath) {
  // About as many as the tiny model has, or that could not be its reference.
  const weights = { name: "a.q_weight", dtype: "uint32", shape: [1000, 200], nbytes: 800_000 };
  const index = { records: [{ dataPath, records: [weights] }] };
  person.write(`${folder}/mlc-chat-config.json`, '{"quantization": "q4f16_1"}');
  person.write(`${folder}/tensor-cache.json`, JSON.stringify(index));
  person.write(`${folder}/shard.bin`, Buffer.alloc(weights.nbytes, 1));
  person.write(`${folder}/tokenizer.model`, "pieces");
  person.write(`${folder}/tokenizer_config.json`, "{}");
}

const EVERY_KIND = `\uFEFFrounds = 2
[[model]]
name = "named"
gguf = "../models/mod\\u00e8le 1.gguf"
onnx = "~/models/tiny/onnx/model.onnx"
mlc = "../models/mlc"
reference = "../models/full.gguf"
[matrix]
model = ["named", "../models/split-00002-of-00002.gguf", "${tiny}"]
browser = "chromium"
backend = "cpu"
[[workload]]
prompt_file = "prompt.txt"
${OFFLINE}`.replaceAll("\n", "\r\n");

test("submit makes the campaign that the command makes, or says why not", async (t) => {
  const { lab, ada } = await idleLab(t);
  ada.write("models/modèle 1.gguf", gguf);
  symlinkSync(fixture("PADDOCK_TEST_ONNX", "tiny.gguf"), join(ada.folder, "models/full.gguf"));
  for (const part of [1, 2])
    ada.write(
      `models/split-0000${part}-of-00002.gguf`,
      Buffer.concat([gguf, Buffer.alloc(32 * part)]),
    );
  cpSync(fixture("PADDOCK_TEST_ONNX", "tiny"), join(ada.folder, "models/tiny"), {
    recursive: true,
  });
  writeMlc(ada, "models/mlc", "shard.bin");
  const manifest = {
    engineVersion: "1",
    formats: ["mlc"],
    backends: ["BACKEND_CPU"],
    noForcedDecoding: true,
    integration: { sdk: "none" },
  };
  lab.write("mlc/manifest.json", JSON.stringify(manifest));
  lab.write("mlc/adapter.js", "export {};");
  await lab.paddock("engines", "add", "mlc", "--dir", join(lab.folder, "mlc"));
  ada.write("files/prompt.txt", Buffer.from("\uFEFFExplain\r\nthe tides ☾\r\n", "utf16le"));
  ada.write("prompt.txt", "\uFEFFAnother prompt");
  ada.write("files/all.toml", EVERY_KIND);

  await t.test("with every kind of model, prompt and override", async () => {
    const cases = [
      [],
      ["model=named", "engine=llama.cpp,transformers.js,mlc"],
      ["model=models/mlc", "engine=mlc", "prompt_file=prompt.txt"],
    ];
    const said = await saidBy(
      startPython(
        ada,
        `
import subprocess
from google.protobuf.json_format import MessageToDict
lab = connect()
for overrides in ${JSON.stringify(cases)}:
    ours = lab.submit("files/all.toml", overrides=overrides)
    command = ["paddock", "run", "files/all.toml", "--detach", *(f"--set={o}" for o in overrides)]
    for id in [ours, int(subprocess.check_output(command))]:
        stored = lab.GetCampaign(lab_pb2.GetCampaignRequest(campaign=str(id))).campaign
        stored.ClearField("key")
        say(MessageToDict(stored))`,
      ),
    );
    for (const at of [0, 2, 4]) assert.deepEqual(said[at], said[at + 1]);
    const counts = ({ models }) => models.map(({ files }) => files.length);
    assert.deepEqual([said[0], said[2], said[4]].map(counts), [[1, 1, 2, 1], [1, 6, 5, 1], [5]]);
    assert.equal(said[0].workloads[0].prompt, "Explain\nthe tides ☾");
    assert.equal(said[4].workloads[0].prompt, "Another prompt");
  });

  await t.test("a mistake is named with its place, and starts nothing", async () => {
    const before = await lab.json("campaigns");
    writeMlc(ada, "models/stray", "../../prompt.txt");
    ada.write("models/half-00001-of-00002.gguf", gguf);
    const viewer = await logIn(lab, "viewer");
    const mistakes = [
      [
        campaign({ model: "gone.gguf" }),
        /^INVALID_ARGUMENT bad0.toml:9: .* gone.gguf, which can't be read/,
      ],
      [
        campaign({ model: "models/half-00001-of-00002.gguf" }),
        /needs the file .*half-00002-of-00002/,
      ],
      [campaign({ model: "models" }), /is the folder models/],
      [campaign({ model: "models/stray" }), /prompt.txt', which is no path within its folder/],
      [
        `[matrix]\nmodel = "${tiny}"\n[[workload]]\nprompt_file = "no.txt"`,
        /toml:4: can't read no.txt/,
      ],
      [tinyCampaign({ ruonds: 1 }), /^INVALID_ARGUMENT bad5.toml:\d+: .*rounds/],
      [tinyCampaign(), /^FAILED_PRECONDITION no device can run/],
      [gguf, /is over 1 MiB/],
    ];
    for (const [at, [text]] of mistakes.entries()) ada.write(`bad${at}.toml`, text);
    const [files, absent, denied, nobody] = await saidBy(
      startPython(
        ada,
        `
lab = connect()
say([refusal(lab.submit, f"bad{at}.toml") for at in range(${mistakes.length})])
say(refusal(lab.submit, "absent.toml"))
say(refusal(connect(${JSON.stringify(viewer.data)}).submit, "files/all.toml"))
say(refusal(connect, "models"))`,
      ),
    );
    for (const [at, [, words]] of mistakes.entries()) assert.match(files[at], words);
    assert.match(absent, /can't read absent.toml/);
    assert.match(denied, /^PERMISSION_DENIED .*operator/);
    assert.match(nobody, /^UNAUTHENTICATED models holds no login or API bundle/);
    assert.equal((await lab.json("campaigns")).length, before.length);
  });

  await t.test("a path that the campaign doesn't have is never read", async () => {
    const [refused] = await saidBy(
      startPython(
        ada,
        `
from pathlib import Path
from paddock_api.source import Source
asked = 'all.toml:1: \`prompt_file\` is "~/.netrc"; give its content in prompt_files'
say(refusal(Source(Path("files/all.toml"), []).supply, asked))`,
      ),
    );
    assert.match(refused, /the lab asks for '~\/.netrc', which the campaign doesn't spell/);
  });

  await t.test("an upload starts over if what the lab had kept is wrong", async () => {
    const model = Buffer.concat([gguf, Buffer.alloc(128)]);
    const stored = `lab/artifacts/${createHash("sha256").update(model).digest("hex")}`;
    const partial = lab.write(`${stored}.partial`, "wrong");
    ada.write("kept.gguf", model);
    ada.write("kept.toml", campaign({ model: "kept.gguf" }) + OFFLINE);
    await saidBy(startPython(ada, 'say(connect().submit("kept.toml"))'));
    assert.ok(model.equals(readFileSync(join(lab.folder, stored))) && !existsSync(partial));
  });

  await t.test("a damaged model gets a warning", async () => {
    ada.write("short.gguf", gguf.subarray(0, -1000));
    ada.write("short.toml", campaign({ model: ["short.gguf", tiny] }) + OFFLINE);
    await says(startPython(ada, 'connect().submit("short.toml")'), /arms of short.gguf will fail/);
  });
});

test("submit and wait go on through a coordinator's restarts", async (t) => {
  const { lab, computer, ada } = await idleLab(t);
  const model = Buffer.concat([gguf, Buffer.alloc(32 << 20)]);
  ada.write("model.gguf", model);
  ada.write("nightly.toml", campaign({ model: "model.gguf" }) + OFFLINE);

  await t.test("an upload resumes, and a repeat sends and starts nothing", async () => {
    const sentBefore = lab.relay.sent;
    lab.relay.stallAt = lab.relay.bytes + model.length * 0.75;
    const first = startPython(
      ada,
      `
import logging
logging.basicConfig(level="INFO")
say(connect().submit("nightly.toml", key="run 7"))`,
    );
    await says(first, /uploading .*model.gguf, from byte 0/);
    await eventually("a stall", () => lab.relay.stallAt === Number.POSITIVE_INFINITY);
    await lab.stop("SIGKILL");
    lab.relay.reset();
    await lab.serve();
    const [id] = await saidBy(first);
    const sent = lab.relay.sent - sentBefore;
    assert.ok(sent > model.length && sent < 1.5 * model.length, `${sent} bytes`);

    const [again, other] = await saidBy(
      startPython(
        ada,
        `
lab = connect()
say(lab.submit("nightly.toml", key="run 7"))
say(lab.submit("nightly.toml", key="run 7", overrides="name=other"))`,
      ),
    );
    assert.deepEqual([again, other], [id, id + 1]);
    assert.ok(lab.relay.sent - sentBefore - sent < 100_000);
    await lab.paddock("campaigns", "cancel", "other");
  });

  await t.test("wait has a timeout, and keeps to its campaign", async () => {
    const waiting = startPython(
      ada,
      `
lab = connect(patience=0)
say(refusal(lab.wait, "nightly", timeout=0.5))
say(refusal(lab.wait, "absent"))
ended = lab.wait("nightly")
say([ended.id, ended.state, ended.measured])
say(lab.results(ended.id, regimes="warm")["decode_tok_s"][0])`,
    );
    await eventually("the timeout", () => waiting.stdout.includes("NOT_FOUND"));
    const received = () => lab.relay.bytes - lab.relay.sent;
    const before = received();
    await eventually("progress", () => received() > before);
    await lab.paddock(
      "campaigns",
      "cancel",
      await lab.submit(tinyCampaign({ name: "nightly" }, "offline = true")),
    );
    await lab.stop("SIGTERM");
    await says(waiting, /is unavailable .* trying again/);
    const [read, waited] = await saidBy(
      startPython(
        ada,
        `
lab = connect(patience=0.1)
say(refusal(lab.results))
say(refusal(lab.wait, timeout=0.2))`,
      ),
    );
    assert.match(read, /^UNAVAILABLE .*check that `paddock serve` runs there/);
    assert.match(waited, /^TimeoutError the newest campaign/);

    await lab.serve();
    await computer.connect();
    const [timeout, , ended, speed] = await saidBy(waiting);
    assert.match(timeout, /^TimeoutError campaign .* was not seen to end within 0.5 s/);
    assert.deepEqual(ended, [1, "finished", 1]);
    assert.ok(speed > 0);
  });

  await t.test("the CI example exits as the command's check does", async () => {
    const options = { baseline: "threads=1", name: "gate" };
    ada.write("gate.toml", campaign({ model: tiny, threads: [1, 2] }, options));
    const gate = [join(root, "docs/examples/gate.py"), "gate.toml", "--key", "7"];
    const { status, stdout, stderr } = await start(t, python, gate, {
      cwd: ada.folder,
      env: ada.env,
    }).ended;
    assert.match(stdout, /decode_tok_s .* undecided\n.*finished: UNDECIDED\n$/s, stderr);
    await lab.refuses(status, /The check is undecided/, "compare", "gate", "--check");
  });
});

test("frames and outcomes are those of the command", async (t) => {
  const lab = await new ServedLab(t).serve();
  const all = { device: "007", device_class: "linux/sample", workload: "chat", buildType: "simd" };
  const records = (name) =>
    sampleRecords({ ...all, campaign: name, arms: ["large", "small"], failing: "huge" });
  await lab.paddock("import", lab.write("runs.jsonl", records("quants")));
  const ada = await logIn(lab, "viewer");
  const [results, runs, failures, comparisons, empty, outcomes, byDevice] = await saidBy(
    startPython(
      ada,
      `
lab = connect()
for table in [lab.results(), lab.runs("quants"), lab.failures(1), lab.compare(baseline="large")]:
    print(table.to_json(orient="records", date_format="iso", double_precision=15))
nothing = lab.results(arms=["absent"])
say([len(nothing), nothing.dtypes.equals(lab.results().dtypes)])
small = lab.compare(baseline="large", arms="small")
cold_only = small[small["regime"] == "cold"].assign(workload="other")
import pandas as pd
tables = [small, lab.compare(baseline="small", arms="large"), small[:0], pd.concat([small, cold_only])]
say([check(table) for table in tables])
disagreeing = results_pb2.Comparison(by_device=[{"device": "007", "ci_low": 0.0}])
say(frame(results_pb2.Comparison, [disagreeing])["by_device"][0])`,
    ),
  );

  // The command leaves out what is absent, and the two spell times and long fractions differently.
  const plain = (rows) =>
    JSON.parse(JSON.stringify(rows), (key, value) => {
      if (value === null) return undefined;
      if (key === "started_at") return Date.parse(value);
      return typeof value === "number" ? Number(value.toFixed(9)) : value;
    });
  assert.deepEqual(plain(results), plain(await lab.json("results")));
  assert.deepEqual(plain(runs), plain(await lab.json("runs")));
  assert.deepEqual(plain(failures), plain(await lab.json("failures")));
  assert.deepEqual(plain(comparisons), plain(await lab.json("compare", "--baseline", "large")));
  const [header] = (await lab.paddock("runs", "--format", "csv")).stdout.split(/\r?\n/);
  assert.deepEqual(Object.keys(runs[0]), header.split(","));
  assert.deepEqual(empty, [0, true]);
  assert.deepEqual(outcomes, [0, 3, 4, 4]);
  assert.deepEqual(byDevice, [{ device: "007", ci_low: 0 }]);
});

test("the installed client has what a type checker looks for", () => {
  for (const file of ["paddock_api/py.typed", "paddock/py.typed", "paddock/v1/lab_pb2.pyi"]) {
    assert.equal(globSync(`lib/python3.??/site-packages/${file}`, { cwd: venv }).length, 1, file);
  }
});
