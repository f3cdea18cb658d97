// What the listings print, as data frames, spreadsheets, GitHub and terminals take it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { codeIn, outputOf, sampleRecords, startCode } from "./support/api-clients.ts";
import { Lab, root } from "./support/lab.ts";
import { ServedLab } from "./support/served-lab.ts";

test("CSV and JSON Lines load in pandas and DuckDB with the right types", async (t) => {
  const lab = new Lab(t);
  const records = sampleRecords({
    campaign: "types",
    device: "007",
    device_class: "1.50",
    workload: "None",
    arms: ["1e3", "010"],
    failing: "2",
    text: 'Tides, "the sea\'s breath":\r\n潮汐\\n\nand more',
    error: 'out of memory\n"heap", 4 GiB',
  });
  await lab.paddock("import", lab.write("records", records));
  for (const listing of ["runs", "results", "compare --baseline 1e3", "failures"]) {
    const words = listing.split(" ");
    for (const format of ["json", "jsonl", "csv"]) {
      lab.write(`${words[0]}.${format}`, (await lab.paddock(...words, "--format", format)).stdout);
    }
  }
  const code = [
    codeIn(join(root, "docs/reference/results.md"), "python"),
    readFileSync(join(import.meta.dirname, "support/export_types.py"), "utf8"),
    'check(pandas_jsonl, "jsonl"), check(duckdb_jsonl, "jsonl")',
    'check(pandas_csv, "csv"), check(duckdb_csv, "csv")',
  ];
  await outputOf(startCode(lab, "python", code.join("\n")));
});

test("users' text stays text in every listing and format", async (t) => {
  const markup = "=EVIL() | <b>x</b> [a](b) @ada #12 https://a.example \u202e";
  const evil = `${markup}\x1b[2J\u009b2J\u2066\n# more`;
  const lab = await new ServedLab(t).serve();
  const { device } = await lab.add();
  const records = sampleRecords({
    campaign: "text",
    ...Object.fromEntries(
      ["device", "device_class", "workload", "browser", "sdk", "console"].map((key) => [key, evil]),
    ),
    arms: ["base", evil],
    failing: `${evil}2`,
    text: evil,
    error: evil,
  });
  await lab.paddock("import", lab.write("records", records));
  await lab.paddock("devices", "label", device, markup);
  await lab.paddock("devices", "drain", device, "--reason", markup);
  await lab.paddock(
    "invite",
    "--role",
    "viewer",
    "--bundle",
    join(lab.folder, evil.replaceAll("/", "")),
  );

  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what must not be there
  const controls = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\u2066]|^# more/m;
  const forbidden = {
    table: controls,
    jsonl: controls,
    md: new RegExp(`${controls.source}|EVIL\\(\\) \\||<b>|\\[a\\]|@ada|#12|https://`, "m"),
    csv: /(^|,)"?=EVIL/m,
  };
  const listings = ["runs", "results", "failures", "devices", "members", "audit"].map((it) => [it]);
  listings.push(["compare", "--baseline", "base"], ["devices", "show", device]);
  for (const listing of listings) {
    for (const [format, pattern] of Object.entries(forbidden)) {
      const { stdout } = await lab.paddock(...listing, "--format", format);
      assert.match(stdout, /EVIL/, `${listing} ${format}`);
      assert.doesNotMatch(stdout, pattern, `${listing} ${format}`);
    }
  }
  const [record] = await lab.json("runs");
  assert.equal(record.text, evil);
  assert.doesNotMatch((await lab.paddock("attempt", record.attempt_id)).stdout, controls);
});
