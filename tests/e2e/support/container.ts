// Containers made with bubblewrap. They have this computer's system folders, read-only, but neither
// the checkout nor any network beyond a loopback of their own.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { descendants, eventually, says, start } from "./processes.ts";

const system = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt", "/sys", "/var/cache"];

/** Waits for a program that must succeed. */
export async function succeeds(program) {
  const ended = await program.ended;
  assert.equal(ended.status, 0, ended.stdout + ended.stderr);
  return ended;
}

/** A loopback that several programs share, with every port free. */
export class Network {
  static async open(test) {
    const network = new Network();
    const alone = ["--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"];
    const holder = start(test, "bwrap", [...alone, "sh", "-c", "echo pid $$ >&2; exec cat"]);
    network.pid = (await says(holder, /pid (\d+)\n/))[1];
    return network;
  }

  start(test, words, options = {}) {
    const inside = ["--target", this.pid, "--user", "--net", "--preserve-credentials"];
    return start(test, "nsenter", [...inside, ...words], options);
  }

  /** `prefix` is where Paddock was installed. `mounts` are bubblewrap's options. */
  contain(test, words, { prefix, user, hostname = "container", env = {}, mounts = [] }) {
    const variables = { PATH: "/installed/bin:/usr/bin:/bin", ...env };
    const options = [
      [
        "--unshare-user",
        "--uid",
        user,
        "--gid",
        user,
        user === 0 ? "--cap-add" : "--cap-drop",
        "ALL",
      ],
      ["--unshare-uts", "--hostname", hostname, "--unshare-pid", "--as-pid-1", "--die-with-parent"],
      system.filter(existsSync).map((folder) => ["--ro-bind", folder, folder]),
      ["--proc", "/proc", "--dev", "/dev", "--ro-bind", prefix, "/installed"],
      [mounts, "--remount-ro", "/", "--chdir", "/", "--clearenv"],
      Object.entries(variables).map(([name, value]) => ["--setenv", name, value]),
    ];
    const container = this.start(test, ["bwrap", ...options.flat(2).map(String), ...words]);
    /** As a container's runtime does it, to the first process alone. */
    container.stop = async () => {
      const first = await eventually("its process", () => descendants(container.child.pid)[0]);
      process.kill(first.pid, "SIGTERM");
      return container.ended;
    };
    return container;
  }
}
