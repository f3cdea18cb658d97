// How the page draws rows that are hard to come by in a real campaign.
import assert from "node:assert/strict";
import { test } from "node:test";
import { choose, follow, newPage, openBrowser, text, visit } from "./support/dashboard.ts";
import { madeUpReport } from "./support/made-up-report.ts";

const place = { deviceClass: "linux/pc", workload: "chat", regime: "warm" };
const file = {
  model: "hf:o/r/shared-model.gguf",
  quant: "Q2_K",
  quantTag: "UD-Q2_K_XL",
  bitsPerWeight: 2.96,
  browser: "chromium",
  backend: "webgpu",
  flashAttention: "on",
};
const row = (arm, more = {}, subject = {}) => ({
  ...place,
  ...{ arm, n: 12, devices: 2, fewestRounds: 6, decodeTokS: 50, prefillTokS: 400 },
  ...{ spread: 0.02, prefillSpread: 0.07, deviceSpread: 0.01, subject: { ...file, ...subject } },
  ...more,
});
const compared = (arm, ratio, verdict, more = {}) => ({
  ...place,
  ...{ arm, baseline: "base", metric: "decode_tok_s", n: 12, devices: 2, subject: file },
  ...{ ratio, ciLow: ratio * 0.97, ciHigh: ratio * 1.03, verdict, ...more },
});
const onDevice = (device, ratio, verdict, regression) => ({
  ...{ device, ratio, ciLow: ratio * 0.98, ciHigh: ratio * 1.02, verdict, regression },
});

const rate = { unit: "tok/s", compared: true };
const glossary = {
  metrics: [
    { ...rate, name: "decode_tok_s", shortName: "decode", label: "Decode", spreadField: "spread" },
    {
      ...rate,
      name: "prefill_tok_s",
      shortName: "prefill",
      label: "Prefill",
      spreadField: "prefill_spread",
    },
    { name: "energy_per_token_j", label: "Energy", unit: "J" },
    { name: "ttft_ms", shortName: "wait", label: "Only here", unit: "ms", compared: true },
  ],
  flags: [
    { name: "cpu_fallback", meaning: "a meaning of this report's own" },
    { name: "inconsistent", voidsRatio: true },
  ],
};

const campaign = {
  glossary,
  campaign: {
    summary: { id: 1n, name: "branch", state: "finished" },
    devices: [{ device: "device-1", deviceClass: place.deviceClass }],
  },
  baseline: "base",
  results: [
    row(
      "base",
      { energyPerTokenJ: 0.0042, energyMeter: "gpu", ttftMs: 77 },
      { gpuOverrides: "none" },
    ),
    row("slow", { flags: ["cpu_fallback"] }, { flashAttention: "off", cpuOperations: "ROPE" }),
    row("forced", { flags: ["gpu_overrides"] }, { gpuOverrides: "blocklist,f16" }),
    row("ties", { agreementRate: 0.85, wrongTokenRate: 0.01, agreement: "near_ties" }),
    row(
      "wrong",
      { agreementRate: 0.6, wrongTokenRate: 0.35, agreement: "broken", flags: ["inconsistent"] },
      { quant: "Q8_0", quantTag: "", bitsPerWeight: 8.5, backend: "cpu", threads: 1 },
    ),
    { ...place, arm: "once", subject: file, flags: ["invalid_run"] },
    row("once", { regime: "first_ever" }),
    row("only cold", { regime: "cold" }),
  ],
  comparisons: [
    compared("slow", 1.25, "slower", { metric: "ttft_ms" }),
    compared("slow", 0.93, "slower", { outcome: "regression", regression: "slower" }),
    compared("forced", 0.98, "inconclusive", {
      ...{ outcome: "undecided", undecidedReason: "the interval is too wide", moreRounds: 9 },
    }),
    compared("ties", 1, "same", {
      ...{ outcome: "regression", regression: "slower", flags: ["devices_disagree"] },
      byDevice: [
        onDevice("device-1", 1.1, "faster"),
        onDevice("device-2", 0.9, "slower", "slower"),
      ],
    }),
    compared("wrong", 2, "inconclusive", {
      reason: "its output is wrong",
      flags: ["inconsistent"],
    }),
  ],
};
const records = [
  { ...place, device: "device-1", arm: "base", status: "ok", counted: true },
  { ...place, device: "device-1", arm: "wrong", status: "ok", checkedAgainst: "built_in" },
];

test("a report's views", async (t) => {
  const page = await newPage(await openBrowser(t));
  await visit(page, madeUpReport(t, campaign, records));
  const lineOf = (arm) =>
    page.locator("tbody tr", { has: page.getByRole("link", { name: arm, exact: true }) });

  await t.test("Speed says what ran, and hides no arm of another regime", async () => {
    assert.match(await text(page), /warm runs · shared-model\.gguf/);
    assert.match(
      await lineOf("slow").innerText(),
      /Q2_K \(UD-Q2_K_XL\) 2\.96 bpw.*flash attention off.*CPU: ROPE.*2\.0%.*7\.0%\s+6\s/s,
    );
    assert.match(await lineOf("wrong").innerText(), /cpu \(1 thread\)/);
    assert.match(await lineOf("once").innerText(), /ran in regime first_ever\s+invalid_run/);
    assert.match(await lineOf("only cold").innerText(), /ran in regime cold/);
    assert.doesNotMatch(await lineOf("once").innerText(), /50\.0/);
    assert.match(await text(page), /1 row with no speed here ran in regime first_ever/);
  });

  await t.test("energy comes with its meter, and a figure keeps the filters", async () => {
    await choose(page, "backend", "webgpu");
    await follow(page, "base");
    assert.match(await text(page), /0\.00420 J, of the GPU alone/);
    await follow(page, "Speed");
    assert.match(page.url(), /speed\?backend=webgpu$/);
    await choose(page, "backend", "");
  });

  await t.test("metrics and flags are those of the report's own glossary", async () => {
    assert.match(await text(page), /cpu_fallback\s+A meaning of this report's own/);
    await follow(page, "base");
    assert.match(await text(page), /Only here\s+77\.0 ms/);
    await follow(page, "Compare");
    await choose(page, "metric", "wait");
    assert.match(await text(page), /wait against base.*1\.250/s);
    await choose(page, "metric", "decode");
  });

  await t.test("Support gives no plain tick to what a visitor's browser would refuse", async () => {
    await follow(page, "Support");
    assert.match(
      await page.locator(".matrix a.warn").innerText(),
      /^\(✓\) 50\.0.*needs overrides: blocklist, f16/s,
    );
    assert.equal(await page.locator(".matrix a.good").count(), 5);
  });

  await t.test("Agreement goes by wrong tokens, and names the reference", async () => {
    await follow(page, "Agreement");
    assert.match(await lineOf("wrong").innerText(), /35\.0%\s+60\.0%.*against the built-in/s);
    assert.match(await lineOf("ties").innerText(), /1\.0%\s+85\.0%/);
    assert.equal(await lineOf("ties").locator(".bad").count(), 0);
  });

  await t.test("Compare gives outcomes and devices, and draws no verdict of its own", async () => {
    await follow(page, "Compare");
    assert.match(await lineOf("forced").innerText(), /undecided.*too wide.*9 more rounds/s);
    assert.match(await text(page), /on device-1\s+1\.100.*on device-2\s+0\.900.*regression/s);
    assert.match(await lineOf("wrong").innerText(), /2\.000.*inconclusive.*output is wrong/s);
    assert.equal(await lineOf("wrong").locator(".interval").count(), 0);

    const [slower, faster] = await Promise.all(
      (await page.locator(".ends span").all()).map((word) => word.boundingBox()),
    );
    const scale = await lineOf("slow").locator(".interval").boundingBox();
    const dot = await lineOf("slow").locator(".point").boundingBox();
    const middle = scale.x + scale.width / 2;
    assert.ok(dot.x < middle && slower.x + slower.width < middle && middle < faster.x);

    await choose(page, "regime", "cold");
    assert.match(await lineOf("slow").innerText(), /ran in regime warm.*in regime cold/s);
  });
});

test("a report's names and words", async (t) => {
  const model = (owner) => `hf:${owner}/repo/same.gguf`;
  const right = { agreementRate: 1, wrongTokenRate: 0, agreement: "same" };
  const wrong = {
    agreementRate: 0.1,
    wrongTokenRate: 0.8,
    agreement: "broken",
    flags: ["inconsistent"],
  };
  const onnx = {
    model: "hf:o/smol/onnx/model_q4.onnx",
    format: "onnx",
    quant: "INT4",
    quantTag: "",
    engine: "transformers.js",
  };
  const results = [
    row(
      `${model("ada")}/cpu`,
      { ...right, prefillTokS: 12345.6 },
      { model: model("ada"), backend: "cpu" },
    ),
    row(`${model("bob")}/webgpu`, wrong, { model: model("bob") }),
    row("batch", wrong, { engineOptions: "batch_size=4,ubatch_size=2" }),
    row("named", right, { browser: "chrome-dawn", browserFlags: "--enable-dawn-features=a,b" }),
    row("graph", { failures: 1, errorCauses: ["timeout"] }, onnx),
  ];
  const failures = [
    { ...place, arm: "graph", errorCause: "timeout", failures: 1, advice: "Raise `timeout`." },
  ];
  const page = await newPage(await openBrowser(t));
  await visit(page, madeUpReport(t, { ...campaign, results, failures }));

  await t.test("two repositories' files of one name are told apart", async () => {
    for (const tab of ["Support", "Speed"]) {
      await follow(page, tab);
      const names = (await page.locator("tbody th").allInnerTexts()).join("|");
      assert.match(names, /hf:ada\/repo\/same\.gguf.*hf:bob\/repo\/same\.gguf/s, tab);
      assert.doesNotMatch(names, /o\/r\/shared-model/, "the others stay short");
    }
  });

  await t.test("a row gives its format, its options and its browser's flags", async () => {
    assert.match(
      await text(page),
      /batch_size=4, ubatch_size=2.*smol\/onnx\/model_q4\.onnx · INT4.*onnx.*transformers\.js.*chrome-dawn.*--enable-dawn-features=a,b/s,
    );
    await follow(page, "Support");
    assert.match(await text(page), /✓ 50\.0\s+--enable-dawn-features=a,b/);
    await follow(page, "Speed");
  });

  await t.test("a rate of five digits keeps to one line, clear of its bar", async () => {
    for (const width of [1280, 360]) {
      await page.setViewportSize({ width, height: 740 });
      const fits = await page
        .getByText("12345.6")
        .evaluate((it) => [it.offsetHeight < 30, it.scrollWidth <= it.clientWidth]);
      assert.deepEqual(fits, [true, true], `at ${width}`);
    }
  });

  await t.test(
    "Agreement counts the wrong arms and lists them, and blames no quantization",
    async () => {
      await follow(page, "Agreement");
      const line = page.locator("tbody tr", { hasText: "Q2_K" });
      assert.equal(await line.locator("[data-label=Reading]").innerText(), "wrong in 2 of 4 arms");
      assert.deepEqual(await line.locator("td:last-child a").allInnerTexts(), [
        `${model("bob")}/webgpu`,
        "batch",
      ]);
    },
  );

  await t.test("advice shows code as code", async () => {
    await follow(page, "Failures");
    assert.equal(await page.locator(".panel code").innerText(), "timeout");
    assert.doesNotMatch(await text(page), /`/);
  });
});
