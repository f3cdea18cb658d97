// A colleague's bundle, and the examples in it and in docs/reference/api.md.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { codeIn, outputOf, sampleRecords, startCode } from "./support/api-clients.ts";
import { root } from "./support/lab.ts";
import { eventually } from "./support/processes.ts";
import { ServedLab, tinyCampaign } from "./support/served-lab.ts";

const manual = join(root, "docs/reference/api.md");

/** It is also the lab that `paddock` uses without --data. */
async function labWithRecords(t, ...serveOptions) {
  const lab = new ServedLab(t);
  lab.env.XDG_DATA_HOME = lab.folder;
  lab.data = join(lab.folder, "paddock");
  const records = sampleRecords({
    campaign: "quants",
    device: "007",
    device_class: "linux/sample",
    workload: "chat",
    arms: ["large", "small"],
    failing: "huge\x1b[2J",
  });
  await lab.serve(...serveOptions);
  await lab.paddock("import", lab.write("runs.jsonl", records));
  return lab;
}

test("the examples of the manual and of the bundle work, until it is revoked", async (t) => {
  const lab = await labWithRecords(t);
  const bundle = join(lab.folder, "ada");
  const shell = await outputOf(startCode(lab, "bash", codeIn(manual, "sh")));
  assert.deepEqual(shell.match(/"decodeTokS": [\d.]+/g), ['"decodeTokS": 30.6']);
  assert.match(shell, /"finished": true/);
  assert.match(shell, /^paddock.v1.LabService.GetCampaign$/m);

  // This makes a fresh environment, with the newest of each dependency.
  lab.env.PIP_COMPILE = "0";
  const readme = codeIn(join(bundle, "README.md"), "sh");
  const printed = await outputOf(startCode(lab, "bash", readme, bundle));
  assert.match(printed, /small +Q4_0 +warm +3 +30.6 +0/);
  assert.match(printed, /'huge\\x1b\[2J' .* NaN +1/);
  assert.match(printed, /"name": "quants"/);

  const computer = await lab.add();
  computer.setBrowser("held");
  await lab.submit(tinyCampaign({ name: "live" }));
  const checks = readFileSync(join(import.meta.dirname, "support/api_frames.py"), "utf8");
  const checked = `${checks}\ncheck_frames(results, runs, devices)\nassert rows.equals(results)`;
  const python = startCode(
    lab,
    join(bundle, ".venv/bin/python"),
    `${codeIn(manual, "python")}\n${checked}`,
    bundle,
  );
  await Promise.race([
    python.ended,
    eventually("progress", () => /1 jobs and/.test(python.stdout)),
  ]);
  await lab.paddock("campaigns", "cancel", "live");
  assert.match(await outputOf(python), /s left\nIt has ended: cancelled\nNOT_FOUND no campaign/);

  const list = readme.slice(readme.indexOf("grpcurl"));
  const refusal = async (code) => (await startCode(lab, "bash", code, bundle).ended).stderr;
  assert.match(await refusal(list.replace("ListCampaigns", "ListMembers")), /PermissionDenied/);
  assert.match(
    await refusal(list.replace("grpcurl", "grpcurl -authority other.example")),
    /certificate is valid for paddock-coordinator/,
  );
  await lab.paddock("members", "revoke", "bundle:ada");
  assert.match(await refusal(list), /Unauthenticated/);
});

test("a bundle is private, says when it expires, and overwrites nothing", async (t) => {
  const lab = await labWithRecords(t, "--advertise", "lab.example", "--certificate-life", "30d");
  const invite = (role, folder) => ["invite", "--role", role, "--bundle", join(lab.folder, folder)];
  const read = (file) => readFileSync(join(lab.folder, "grace", file), "utf8");
  mkdirSync(join(lab.folder, "grace"), { mode: 0o755 });
  const made = await lab.paddock(...invite("operator", "grace/"), "--format", "json");
  const { member, expires_at } = JSON.parse(made.stdout);

  assert.equal(statSync(join(lab.folder, "grace")).mode & 0o777, 0o700);
  assert.equal(statSync(join(lab.folder, "grace/key.pem")).mode & 0o777, 0o600);
  assert.match(read("address"), /^lab\.example:\d+\n$/);
  assert.doesNotMatch(read("ca.pem") + made.stdout + made.stderr, /PRIVATE KEY|paddock1_/);
  const certificate = new X509Certificate(read("certificate.pem"));
  assert.equal(Date.parse(expires_at), Date.parse(certificate.validTo));
  assert.ok(made.stderr.includes(expires_at) && read("README.md").includes(expires_at));

  const key = read("key.pem");
  await lab.refuses(2, /not an empty folder/, ...invite("viewer", "grace"));
  await lab.refuses(2, /not an empty folder/, ...invite("viewer", "runs.jsonl"));
  await lab.refuses(2, /--role viewer/, ...invite("agent", "new"));
  await lab.refuses(2, /excludes/, ...invite("viewer", "new"), "--expires", "1h");
  assert.equal(read("key.pem"), key);
  assert.deepEqual(
    (await lab.json("members")).map(({ id, name, role }) => [id, name, role]),
    [[member, "bundle:grace", "operator"]],
  );

  const viewer = await (await new ServedLab(t).serve()).logIn("viewer");
  await viewer.refuses(1, /needs the role operator/, ...invite("viewer", "new"));
  assert.ok(!existsSync(join(lab.folder, "new")));
});
