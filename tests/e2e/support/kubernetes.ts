// A real API server, and a stand-in for the kubelet that runs its pods' commands.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Network, succeeds } from "./container.ts";
import { fixture, Lab } from "./lab.ts";
import { eventually } from "./processes.ts";

const tool = (name) => fixture("PADDOCK_TEST_KUBERNETES", name);

export class Cluster extends Lab {
  static async open(test) {
    const cluster = new Cluster(test);
    cluster.network = await Network.open(test);
    await cluster.startApiServer();
    return cluster;
  }

  async startApiServer() {
    const token = randomUUID();
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const key = this.write("accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
    const store = "http://127.0.0.1:2379";
    const server = "https://127.0.0.1:6443";
    this.access = [
      `--kubeconfig=${this.write("kubeconfig", "")}`,
      `--server=${server}`,
      `--certificate-authority=${join(this.folder, "apiserver.crt")}`,
      `--token=${token}`,
      "--namespace=paddock",
    ];
    // Before the hooks that would wait for them.
    this.test.after(() => this.stopApiServer());
    this.servers = [
      this.startTool("etcd", `--listen-client-urls=${store}`, `--advertise-client-urls=${store}`),
      this.startTool(
        "kube-apiserver",
        `--etcd-servers=${store}`,
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        `--cert-dir=${this.folder}`,
        `--token-auth-file=${this.write("tokens", `${token},admin,1,system:masters\n`)}`,
        `--service-account-issuer=${server}`,
        `--service-account-key-file=${key}`,
        `--service-account-signing-key-file=${key}`,
      ),
    ];
    await eventually("the API server", async () => {
      const failed = this.servers.find(({ child }) => child.exitCode !== null);
      if (failed) throw new Error(failed.stderr);
      if (!this.servers[1].stderr.includes("Serving securely")) return false;
      return (await this.kubectl("get", "--raw=/readyz").ended).status === 0;
    });
  }

  /** Stopping in good order would take it longer than the whole test. */
  stopApiServer() {
    for (const { child } of this.servers) child.kill("SIGKILL");
  }

  startTool(name, ...args) {
    const env = { PATH: process.env.PATH, HOME: this.folder };
    return this.network.start(this.test, [tool(name), ...args], { cwd: this.folder, env });
  }

  kubectl(...args) {
    return this.startTool("kubectl", ...this.access, ...args);
  }

  async get(...args) {
    return JSON.parse((await succeeds(this.kubectl("get", ...args, "--output=json"))).stdout);
  }

  /** From now on, pods find this name on the cluster's loopback. */
  resolve(name) {
    this.hosts = this.write("hosts", `127.0.0.1 localhost ${name}\n`);
  }

  /** A folder of the one node's, which is made when it is first asked for. */
  nodePath(path) {
    const folder = join(this.folder, "node", path);
    mkdirSync(folder, { recursive: true });
    if (["/run/lock", "/tmp"].includes(path)) chmodSync(folder, 0o1777);
    return folder;
  }
}

export class Pod {
  /** `workload` is a StatefulSet or a DaemonSet. `secrets` has each secret's folder. */
  constructor(cluster, workload, { prefix, nodeName, secrets = {} }) {
    Object.assign(this, { cluster, prefix, secrets, spec: workload.spec.template.spec });
    this.name = `${workload.metadata.name}-${randomUUID().slice(0, 5)}`;
    this.fields = { "spec.nodeName": nodeName, "metadata.namespace": workload.metadata.namespace };
  }

  folderOf(name) {
    const volume = this.spec.volumes.find((volume) => volume.name === name);
    if (!volume) return this.cluster.nodePath(`/claims/${name}`);
    if (volume.secret) return this.secrets[volume.secret.secretName];
    return this.cluster.nodePath(volume.hostPath?.path ?? `/pods/${this.name}/${name}`);
  }

  /** A user namespace has one user, so even root's container runs as the pod's. */
  start(container, command = container.command) {
    const env = Object.fromEntries(
      (container.env ?? [])
        .filter(({ valueFrom }) => !valueFrom?.secretKeyRef?.optional)
        .map(({ name, value, valueFrom }) => [
          name,
          value ?? this.fields[valueFrom.fieldRef.fieldPath],
        ]),
    );
    const words = command.map((word) => word.replace(/\$\((\w+)\)/g, (_, name) => env[name]));
    const mounts = container.volumeMounts.flatMap(({ name, mountPath, readOnly }) => [
      readOnly ? "--ro-bind" : "--bind",
      this.folderOf(name),
      mountPath,
    ]);
    return this.cluster.network.contain(this.cluster.test, words, {
      prefix: this.prefix,
      user: this.spec.securityContext.runAsUser,
      hostname: this.name,
      env,
      mounts: [...mounts, "--ro-bind", this.cluster.hosts, "/etc/hosts"],
    });
  }

  /** Runs the init containers, and then starts the first container. */
  async run() {
    this.log = "";
    for (const container of this.spec.initContainers ?? []) {
      const { stdout, stderr } = await succeeds(this.start(container));
      this.log += stdout + stderr;
    }
    this.main = this.start(this.spec.containers[0]);
    return this;
  }

  exec(...command) {
    return this.start(this.spec.containers[0], command);
  }

  /** Whether each of its probes passes. */
  probe() {
    const { startupProbe, readinessProbe, livenessProbe } = this.spec.containers[0];
    return Promise.all(
      [startupProbe, readinessProbe, livenessProbe].map(
        async ({ exec }) => (await this.exec(...exec.command).ended).status === 0,
      ),
    );
  }
}
