// Listings as an operator reads them: filtered, sorted, and in a narrow terminal.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { bin, Lab } from "./support/lab.ts";
import { asLines, madeUpRecords } from "./support/made-up-records.ts";
import { start } from "./support/processes.ts";

test("listings", async (t) => {
  const lab = new Lab(t);
  await lab.paddock("import", lab.write("runs.jsonl", asLines(madeUpRecords({ arms: 40 }))));
  const all = await lab.json("results");

  await t.test("take the API's filters, and say when nothing matches", async () => {
    const { device_class } = all[0];
    const words = ["--class", device_class, "--regime", "warm", "--quant", "Q4_0,Q8_0"];
    const wanted = (row) =>
      row.device_class === device_class && row.regime === "warm" && /^Q[48]_0$/.test(row.quant);
    assert.deepEqual(await lab.json("results", ...words), all.filter(wanted));
    const runs = await lab.json("runs", ...words);
    assert.ok(runs.length > 0 && runs.every(wanted));
    assert.match((await lab.paddock("results", "--arm", "nobody")).stderr, /Nothing matches/);
    assert.deepEqual(await lab.json("campaigns", "--name", "other"), []);
    await lab.refuses(2, /did you mean `warm`/, "results", "--regime", "wram");
    await lab.refuses(2, /no filter/, "compare", "--check", "--arm", all[0].arm);
    await lab.refuses(2, /`drain` doesn't take it/, "devices", "drain", "*", "--class", "x");
  });

  await t.test("sort by any field, with rows that lack it last", async () => {
    const rates = (rows) => rows.map((row) => row.decode_tok_s ?? 0);
    const sorted = await lab.json("results", "--sort", "decode:desc");
    assert.deepEqual(
      rates(sorted),
      rates(all).sort((one, other) => other - one),
    );
    await lab.refuses(2, /did you mean `regime`/, "runs", "--sort", "regim");
  });

  await t.test("pair the quantizations of each model", async () => {
    const rows = await lab.json("compare", "--baseline", "quant=q8_0");
    assert.ok(rows.length > 0);
    for (const { arm, baseline } of rows)
      assert.equal(baseline, arm.replace(/\w+\.gguf/, "Q8_0.gguf"));
  });

  await t.test("fit a terminal of 80 columns, with every figure whole", async () => {
    const command = `stty cols 80; "${join(bin, "paddock")}" --data "${lab.data}" results --regime warm`;
    const words = ["--quiet", "--command", command, "/dev/null"];
    const { stdout } = await start(t, "script", words, { env: lab.env }).ended;
    assert.deepEqual(
      stdout.split(/\r?\n/).filter((line) => line.length > 80),
      [],
    );
    for (const { regime, decode_tok_s: rate } of all) {
      if (regime === "warm" && rate >= 10) assert.ok(stdout.includes(rate.toFixed(1)), `${rate}`);
    }
  });
});

test("a word that is no command gets the nearest, or the list", async (t) => {
  const lab = new Lab(t);
  await lab.refuses(2, /`paddock` has no command "reslts"; did you mean `results`/, "reslts");
  await lab.refuses(
    2,
    /`paddock devices` has no command "list"; use one of: show/,
    "devices",
    "list",
  );
  await lab.refuses(2, /see `paddock results --help`/, "results", "--colums", "x");
});
