// The manifests: a real API server takes them, and their own commands make a working lab.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { succeeds } from "./support/container.ts";
import { Cluster, Pod } from "./support/kubernetes.ts";
import { assertMeasured, bin, root, warm } from "./support/lab.ts";
import { eventually, says } from "./support/processes.ts";
import { tinyCampaign } from "./support/served-lab.ts";

const manifests = join(root, "deploy/kubernetes");

test("the Kubernetes manifests", async (t) => {
  const cluster = await Cluster.open(t);
  const prefix = join(cluster.folder, "image");
  const node = { prefix, nodeName: "gpu-7" };

  const applied = await succeeds(cluster.kubectl("apply", "--validate=strict", "-k", manifests));
  const [service, statefulSet, daemonSet] = (await cluster.get("svc,sts,ds")).items;
  cluster.resolve(`${service.metadata.name}.${service.metadata.namespace}.svc`);

  await t.test("pass a real API server's strict validation, with no warning", async () => {
    assert.equal(applied.stderr, "");
    const { metadata, spec } = statefulSet.spec.template;
    assert.deepEqual(service.spec.selector, metadata.labels);
    const [{ port, targetPort }] = service.spec.ports;
    const target = spec.containers[0].ports.find(({ name }) => name === targetPort);
    assert.equal(target.containerPort, port);

    const text = readFileSync(join(manifests, "agents.yaml"), "utf8");
    const misspelt = cluster.write("misspelt.yaml", text.replace("nodeSelector", "nodeSelecter"));
    const refused = await cluster.kubectl("create", "--validate=strict", "-f", misspelt).ended;
    assert.match(refused.stderr, /unknown field .*nodeSelecter/);
  });
  cluster.stopApiServer();

  await succeeds(
    cluster.launch("/usr/bin/env", "cmake", "--install", dirname(bin), "--prefix", prefix),
  );
  let coordinator = new Pod(cluster, statefulSet, node);
  const paddock = (...args) => coordinator.exec("paddock", "--data=/var/lib/paddock/lab", ...args);
  const json = async (...args) =>
    JSON.parse((await succeeds(paddock(...args, "--format=json"))).stdout);
  const startAgent = async () => {
    const pod = await new Pod(cluster, daemonSet, node).run();
    await says(pod.main, /connected to the coordinator at paddock\.paddock\.svc:7447/);
    return pod;
  };
  let agent = null;

  await t.test("probe the coordinator through its TLS", async () => {
    assert.deepEqual(await coordinator.probe(), [false, false, false]);
    await says((await coordinator.run()).main, /Next:/);
    assert.deepEqual(await coordinator.probe(), [true, true, true]);
  });

  await t.test("join an agent from a Secret, under its node's name, and measure", async () => {
    const { stdout: invite } = await succeeds(paddock("invite"));
    node.secrets = { "paddock-invite": dirname(cluster.write("secret/token", invite)) };
    agent = await startAgent();
    writeFileSync(join(coordinator.folderOf("tmp"), "tiny.toml"), tinyCampaign());

    assertMeasured(warm(await json("run", "/tmp/tiny.toml"))[0]);
    assert.match((await json("members")).at(-1).name, /@gpu-7$/);
    assert.ok(readdirSync(cluster.nodePath("/run/lock")).some((name) => /measuring/.test(name)));
    assert.doesNotMatch(agent.log + agent.main.stderr + coordinator.main.stderr, /paddock1_/);
  });

  await t.test(
    "keep the lab and the device through new pods, with the invite used up",
    async () => {
      for (const pod of [agent, coordinator]) assert.equal((await pod.main.stop()).status, 0);
      assert.deepEqual(await coordinator.probe(), [false, false, false]);
      coordinator = await new Pod(cluster, statefulSet, node).run();
      await says(coordinator.main, /Next:/);
      agent = await startAgent();

      await eventually("the device", async () => (await json("devices"))[0].connected);
      assert.deepEqual(
        (await json("devices")).map(({ name }) => name),
        ["gpu-7"],
      );
      assert.equal((await json("campaigns")).length, 1);
    },
  );

  await t.test("let no revoked agent back in by restarting, even with a good invite", async () => {
    cluster.write("secret/token", `\uFEFF${(await json("invite")).token}\r\n`);
    await succeeds(paddock("devices", "revoke", "gpu-7"));
    await agent.main.stop();
    await says((await new Pod(cluster, daemonSet, node).run()).main, /has revoked this agent/);
    assert.equal((await json("devices")).length, 1);
  });
});
