// `check` and `bisect`, on a made-up history of the real engine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { follow, newPage, openBrowser, signInLink, text, visit } from "./support/dashboard.ts";
import { fixture, Lab } from "./support/lab.ts";
import { says } from "./support/processes.ts";
import { tinyModel } from "./support/tiny-model.ts";

// c1 is three times slower, c2 does not build, and c4 gives wrong output.
const repo = fixture("PADDOCK_TEST_LLAMA_HISTORY");
const git = (...words) => execFileSync("git", ["-C", repo, ...words], { encoding: "utf8" }).trim();
const short = (tag) => git("rev-parse", tag).slice(0, 12);

const TRIAL = `runs = 3
cooldown = "0s"
threshold = "40%"
consistency_tokens = 32
matrix = { model = "synthetic:tiny/Q4_0", backend = "cpu", browser = "chromium" }
workload = { prompt_tokens = 64, max_tokens = 128 }
`;

test("commits of llama.cpp", async (t) => {
  const lab = new Lab(t);
  const file = lab.write("trial.toml", TRIAL);
  const checkout = () => [
    git("rev-parse", "HEAD"),
    git("status", "--porcelain"),
    git("worktree", "list"),
  ];
  const before = checkout();
  const check = (base, head, ...more) =>
    lab.start("check", "--repo", repo, "--base", base, "--head", head, file, ...more).ended;

  await t.test("a mistake is told before anything is built", async () => {
    const asked = ["--repo", repo, "--base", "c0", "--head"];
    await lab.refuses(
      2,
      /has no commit "--output=x"/,
      "check",
      ...asked.slice(0, -1),
      "--head=--output=x",
    );
    await lab.refuses(2, /did you mean `runs`/, "check", ...asked, "c1", file, "--set", "run=2");
    await lab.refuses(2, /must be older/, "bisect", "--repo", repo, "--good", "c3", "--bad", "c1");
    assert.ok(!(await lab.json("engines")).some(({ engine }) => engine.startsWith("build-")));
  });

  await t.test("two checks at once pass a commit and fail a slower one", async () => {
    const local = ["--set", `model=${lab.write("local.gguf", await tinyModel(t))}`];
    const [same, slower] = await Promise.all([check("c0", "c0"), check("c0", "c1", ...local)]);
    assert.equal(same.status, 0, same.stderr);
    assert.match(same.stdout, /^## Paddock's check passed\n.*don't differ/s);
    assert.equal(slower.status, 3, slower.stderr);
    assert.match(slower.stdout, /found a regression.*which is slower.*\| head +\| base +\| warm/s);
    assert.match(slower.stdout, /\| local\.gguf /);
  });

  await t.test("a bisect names each culprit, though it is interrupted", async () => {
    const command = ["bisect", "--repo", repo, "--good", "c0", "--bad", "c4", file];
    const first = lab.start(...command);
    await says(first, /Step 2, to narrow/);
    first.child.kill("SIGINT");
    assert.equal((await first.ended).status, 130);
    assert.match(
      first.stderr,
      new RegExp(`The lab has a build of ${short("c0")}.*same command`, "s"),
    );

    const { stdout, stderr } = await lab.paddock(...command);
    assert.doesNotMatch(stderr, /Step 1, to/);
    assert.match(stdout, new RegExp(`not building: ${short("c2")}`));
    assert.match(stdout, new RegExp(`A slowdown comes from ${short("c1")}`));
    assert.match(stdout, new RegExp(`Wrong output comes from ${short("c4")}`));
    const [listed, ...others] = await lab.json("bisects");
    assert.deepEqual(listed.culprits, [git("rev-parse", "c1"), git("rev-parse", "c4")]);
    assert.deepEqual(others, []);
  });

  await t.test("the dashboard shows its steps", async () => {
    const page = await newPage(await openBrowser(t));
    await visit(page, await signInLink(lab));
    await follow(page, "Bisects");
    await follow(page, "Bisect 1");
    assert.match(
      await text(page),
      /slowdown comes from \w+ Change 1.*1\. confirm.*verify.*not building/s,
    );
    await follow(page, "1. confirm");
    assert.match(await text(page), /bisect-1-1.*automatic rounds.*regression/s);
  });

  await t.test("engines build takes a ref, and the checkout is untouched", async () => {
    await lab.paddock("engines", "build", "old", "--src", repo, "--ref", "c1", "--variant", "simd");
    const built = (await lab.json("engines")).find(({ engine }) => engine === "old");
    assert.match(built.engine_version, new RegExp(`^local-${short("c1")}\\+`));
    assert.deepEqual(checkout(), before);
  });
});
