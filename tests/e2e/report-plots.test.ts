// Speed against quality and size, and a sustained load: from rows that are made up to be awkward,
// and from those that a lab derives.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  choose,
  fitsItsWidth,
  follow,
  newPage,
  openBrowser,
  signInLink,
  text,
  visit,
} from "./support/dashboard.ts";
import { Lab, warm } from "./support/lab.ts";
import { asLines, madeUpRecords, withQualityAndLoad } from "./support/made-up-records.ts";
import { madeUpReport } from "./support/made-up-report.ts";

const rate = { unit: "tok/s", compared: true };
const glossary = {
  metrics: [
    { ...rate, name: "decode_tok_s", shortName: "decode", label: "Decode", spreadField: "spread" },
    { ...rate, name: "prefill_tok_s", shortName: "prefill", label: "Prefill" },
    { name: "kl_divergence", label: "KL divergence", unit: "nats" },
    { name: "top1_agreement", label: "Top-1 agreement" },
    { name: "sustained_ratio", label: "Sustained" },
  ],
  flags: [{ name: "wait_bound", voidsRatio: true }],
  causes: [
    { name: "agent_lost", fault: "lab" },
    { name: "out_of_memory", fault: "arm" },
  ],
};

const quality = (kl, referenceSha256 = "a".repeat(64)) => ({
  ...{ klDivergence: kl, klLow: 0.8 * kl, klHigh: 1.2 * kl },
  ...{ top1Agreement: 1 - kl / 2, top1Low: 1 - 0.6 * kl, top1High: 1 - 0.4 * kl },
  ...{ referenceQuant: "F16", referenceSha256 },
});
const row = (arm, decodeTokS, megabytes, more = {}) => ({
  ...{ deviceClass: "linux/pc", workload: "chat", regime: "warm", arm },
  ...{ n: 6, devices: 1, fewestRounds: 6, decodeTokS, prefillTokS: 1500, spread: 0.04 },
  subject: {
    ...{ quant: arm.split(" ")[0], modelBytes: BigInt(megabytes * 1e6) },
    ...{ browser: "chromium", backend: arm.endsWith("cpu") ? "cpu" : "webgpu" },
  },
  ...more,
});
const campaign = {
  summary: { id: 1n, name: "plots", state: "finished" },
  devices: [{ device: "device-1", deviceClass: "linux/pc" }],
};
const records = [{ deviceClass: "linux/pc", workload: "chat", arm: "Q4_0", status: "ok" }];
const report = (t, results) => madeUpReport(t, { glossary, campaign, results }, records);

const tradeoffs = [
  row("F16", 30, 270, quality(0)),
  row("Q8_0", 60, 145, quality(0.001)),
  row("Q8_0 cpu", 0.3, 145, quality(0.00098)),
  row("Q4_0", 90, 92, { ...quality(0.1), failures: 1, errorCauses: ["agent_lost"] }),
  row("Q2_K", 88, 80, quality(0.5)),
  row("Q4_0 wrong", 400, 92, { ...quality(0.0001), flags: ["inconsistent"] }),
  row("Q4_0 waits", 300, 92, { ...quality(0.09), flags: ["wait_bound"] }),
  row("Q4_0 once", 250, 92, { ...quality(0.08), n: 1, fewestRounds: 1, spread: undefined }),
  row("Q4_0 dies", 200, 92, { ...quality(0.11), failures: 2, errorCauses: ["out_of_memory"] }),
  row("F16 noisy", 10, 270, { ...quality(0), spread: 2.2 }),
  row("Q8_0 partly", 65, 145, { ...quality(0.0005), flags: ["quality_unavailable"] }),
  row("Q8_0 cold", 900, 145, { ...quality(0.002), regime: "cold" }),
  row("Q8_0 other", 70, 400, quality(0.0001, "b".repeat(64))),
  row("Q4_0 wllama", 50, 92),
  row("Q8_0", 500, 145, { ...quality(0.001), deviceClass: "mac/m3" }),
];

const steps = (from, to) => Array.from({ length: 30 }, (_, at) => to + (from - to) * 0.9 ** at);
const load = (sustainedRatio, from, to) => ({
  ...{ workload: "long", sustainedRatio, sustainedStepS: 10 },
  ...{ sustainedDecodeTokS: steps(from, to), sustainedMemoryBytes: steps(4e8, 1.2e9) },
});
const loads = [
  row("Q4_0", 90, 92),
  row("Q4_0", 70, 92, { ...load(0.712, 90, 60), sustainedTemperatureC: steps(40, 80) }),
  row("Q8_0", 40, 145, load(1, 40, 40)),
  row("F16", undefined, 270, {
    workload: "long",
    n: 0,
    fewestRounds: 0,
    failures: 2,
    errorCauses: ["out_of_memory"],
  }),
  row("Q8_0", 50, 145, { ...load(0.9, 55, 48), deviceClass: "mac/m3" }),
];

test("a report's plots", async (t) => {
  const page = await newPage(await openBrowser(t));
  const panel = (at) => page.locator(".panel").nth(at);
  const lineOf = (arm) =>
    page
      .locator("tbody tr", { has: page.getByRole("link", { name: arm, exact: true }) })
      .first()
      .innerText();
  const unbeaten = () =>
    page.locator("tr", { hasText: "nothing beats it" }).locator("th a").allInnerTexts();
  await visit(page, report(t, tradeoffs));

  await t.test("Quality marks what nothing beats, within a class and a reference", async () => {
    await follow(page, "Quality");
    assert.deepEqual(await unbeaten(), ["F16", "Q8_0", "Q4_0"]);
    assert.equal(await page.locator(".front circle").count(), 3);
    assert.match(
      await lineOf("Q8_0 cpu"),
      /0\.000980 \(0\.000784 to 0\.00118\)\s+beaten by (F16|Q8_0)/,
    );
    assert.match(await lineOf("Q2_K"), /beaten by Q4_0\s*$/);
    assert.match(await panel(1).innerText(), /F16 file bbbbbbbb.*Q8_0 other.*not ranked/s);
    assert.match(await text(page), /One arm beats another/);
  });

  await t.test("a figure in doubt is listed with its reason, and beats nothing", async () => {
    for (const [arm, why] of [
      ["Q4_0 wrong", "its output is wrong"],
      ["Q4_0 waits", "flagged wait_bound"],
      ["Q4_0 once", "under 3 rounds"],
      ["Q4_0 dies", "also failed, with out_of_memory"],
      ["F16 noisy", "spread is over 25%"],
      ["Q8_0 partly", "not known on every device"],
      ["Q8_0 cold", "no decode speed here"],
    ]) {
      assert.match(await lineOf(arm), new RegExp(`not ranked.*${why}`, "s"));
    }
    assert.doesNotMatch(await lineOf("Q8_0 cold"), /%/, "no speed, so no spread");
    assert.match(await panel(2).innerText(), /no quality figure.*Q4_0 wllama/s);
  });

  await t.test("a divergence of 0 has its place, left of all others", async () => {
    const dots = await panel(0)
      .locator("svg a:has(circle)")
      .evaluateAll((all) => all.map((it) => [it.textContent, it.getBoundingClientRect().x]));
    assert.equal(dots.length, 11);
    assert.match(dots.sort((a, b) => a[1] - b[1])[0][0], /^F16.* tok\/s, 0 /s);
  });

  await t.test(
    "top-1 agreement ranks too, and a figure has both with their intervals",
    async () => {
      await choose(page, "quality", "top1");
      assert.deepEqual(await unbeaten(), ["F16", "Q8_0", "Q4_0"]);
      await follow(page, "Q4_0");
      assert.match(
        await text(page),
        /0\.100 \(0\.0800 to 0\.120\) nats.*95\.0% \(94\.0% to 96\.0%\).*the F16 file aaaaaaaa/s,
      );
    },
  );

  await t.test("Size marks its own front, and writes small speeds in full", async () => {
    await follow(page, "Size");
    assert.deepEqual(await unbeaten(), ["Q2_K"]);
    const ticks = await panel(0).locator('[aria-label="y-axis tick label"] text').allTextContents();
    assert.ok(ticks.includes("0.3"), `${ticks}`);
    await choose(page, "regime", "cold");
    assert.deepEqual(await unbeaten(), []);
  });

  await t.test("an engine with no browser beats none that has one", async () => {
    const native = row("Q4_0 native", 900, 92, quality(0.1));
    native.subject.browser = "none";
    await visit(page, report(t, [native, ...tradeoffs.slice(0, 2)]));
    await follow(page, "Quality");
    assert.deepEqual(await unbeaten(), ["F16", "Q8_0"]);
    assert.match(await lineOf("Q4_0 native"), /not ranked.*runs in no browser/s);
  });

  await t.test("divergences that differ only by rounding are the same", async () => {
    const rows = [row("F16", 90, 270, quality(1e-10)), row("F16 cpu", 30, 270, quality(1e-13))];
    await visit(page, `${report(t, rows)}#/campaigns/1/quality`);
    assert.deepEqual(await unbeaten(), ["F16"]);
  });

  await t.test("where every quality check gave nothing, the arms are still listed", async () => {
    await visit(page, report(t, [row("Q4_0", 50, 92, { flags: ["quality_unavailable"] })]));
    await follow(page, "Quality");
    assert.match(await text(page), /no quality figure.*Q4_0.*quality_unavailable/s);
  });

  await t.test("a view with no figures is not offered, and says how to get them", async () => {
    assert.doesNotMatch(await page.locator(".tabs").innerText(), /Sustained/);
    await visit(page, "#/campaigns/1/sustained");
    assert.match(await text(page), /duration = /);
    await visit(page, report(t, loads));
    assert.doesNotMatch(await page.locator(".tabs").innerText(), /Quality/);
    await visit(page, "#/campaigns/1/quality");
    assert.match(await text(page), /reference = "FILE\.gguf"/);
  });

  await t.test("Sustained draws what is known, and lists an arm that failed", async () => {
    await follow(page, "Sustained");
    assert.match(
      await lineOf("Q4_0"),
      /0\.712\s+61\.4 tok\/s to 90\.0 tok\/s\s+40\.0 °C to 78\.1 °C\s+400 MB to 1\.16 GB/,
    );
    assert.match(await lineOf("F16"), /2 failed: out_of_memory/);
    const lines = (at, name) =>
      panel(at).locator(`svg[aria-label^=${name}] [aria-label=line] path`).count();
    assert.deepEqual([await lines(0, "Decode"), await lines(0, "Temperature")], [2, 1]);
    assert.match(
      await panel(0).locator("svg").nth(1).textContent(),
      /40\.0 °C at 0:10.*78\.1 °C at 5:00/s,
    );
    assert.match(await panel(1).innerText(), /Temperature over time is not known/);
    assert.doesNotMatch(await text(page), /chat · /);
  });

  await t.test("an arm keeps its colour from panel to panel, and on a phone all fits", async () => {
    const colour = (at) =>
      panel(at).locator(".swatches li", { hasText: "Q8_0" }).locator("span").getAttribute("style");
    assert.equal(await colour(0), await colour(1));
    await page.setViewportSize({ width: 360, height: 740 });
    await visit(page, `${report(t, [...tradeoffs, ...loads.slice(1)])}`);
    for (const tab of ["Quality", "Size", "Sustained"]) {
      await follow(page, tab);
      assert.ok(await fitsItsWidth(page), tab);
    }
  });
});

test("the dashboard and a report plot the figures that the command line gives", async (t) => {
  const lab = new Lab(t);
  const runs = madeUpRecords({ arms: 20, classes: 1, rounds: 3, runs: 2 }).map(withQualityAndLoad);
  await lab.paddock("import", lab.write("runs.jsonl", asLines(runs)));
  const file = join(lab.folder, "report.html");
  await lab.paddock("report", "-o", file, "--with-names");
  const rows = warm(await lab.json("results"));
  const own = rows.find(({ arm }) => arm.endsWith("Q4_0.gguf/chromium/webgpu"));
  const page = await newPage(await openBrowser(t));
  const line = () =>
    page.locator("tbody tr", { hasText: "Q4_0.gguf/chromium/webgpu" }).last().innerText();

  for (const address of [await signInLink(lab), pathToFileURL(file).href]) {
    await visit(page, address);
    await visit(page, "#/campaigns/1/quality");
    const front = page.locator("tr", { hasText: "nothing beats it" }).locator("th a");
    assert.deepEqual(
      (await front.allInnerTexts()).map((arm) => arm.replace("model-135M-", "")),
      [
        "F16.gguf/chromium/cpu",
        ...["Q8_0", "Q4_K_M", "Q4_0", "Q2_K"].map((it) => `${it}.gguf/chromium/webgpu`),
      ],
    );
    const [kl, low, high] = [own.kl_divergence, own.kl_low, own.kl_high].map((it) =>
      it.toPrecision(3),
    );
    assert.ok(
      (await page.locator("tbody").first().innerText()).includes(`${kl} (${low} to ${high})`),
    );
    assert.match(
      await text(page),
      /against the F16 file ffffffff.*no quality figure.*11 rows, not ranked/s,
    );

    await follow(page, "Sustained");
    const [least, most] = [-1, 0].map((at) => own.sustained_decode_tok_s.at(at).toFixed(1));
    assert.equal(own.sustained_ratio.toFixed(3), "0.720", "the median of rounds");
    assert.ok((await line()).includes(`0.720\t${least} tok/s to ${most} tok/s`), await line());
    assert.equal(await page.locator("svg").count(), 3);
  }
});
