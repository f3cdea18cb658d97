// `join --service` as an ordinary user, with a stand-in for systemd that really starts the unit.
import assert from "node:assert/strict";
import { chmodSync, cpSync, existsSync, globSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { bin } from "./support/lab.ts";
import { ownLocks } from "./support/own-locks.ts";
import { eventually, start } from "./support/processes.ts";
import { Computer, ServedLab } from "./support/served-lab.ts";

// It waits until the test has started the unit, or failed to.
const systemctl = `#!/bin/sh
[ "$2" = restart ] || exit 0
touch "$HOME/restart"
while [ -e "$HOME/restart" ]; do sleep 0.05; done
`;

class ServiceComputer extends Computer {
  /** A copy, with no engines beside it. */
  program = join(this.folder, "bin/paddock-agent");
  unit = join(this.folder, ".config/systemd/user/paddock-agent.service");
  /** Words to put before the service's program. */
  confinement: string[] = [];
  service?: ReturnType<typeof start>;

  constructor(t: TestContext) {
    super(t);
    cpSync(join(bin, "paddock-agent"), this.program);
    for (const [tool, script] of Object.entries({ systemctl, loginctl: "#!/bin/sh\n" })) {
      chmodSync(this.write(`bin/${tool}`, script), 0o700);
    }
    const PATH = `${this.folder}/bin:${process.env.PATH}`;
    const { PADDOCK_CHROMIUM } = this.env;
    const others = { PADDOCK_CHROME: "", PADDOCK_FIREFOX: "", PADDOCK_WEBKIT: "" };
    this.env = { HOME: this.folder, PATH, PADDOCK_CHROMIUM, ...others };
  }

  async restart(): Promise<void> {
    this.service?.child.kill();
    await this.service?.ended;
    const settings = readFileSync(this.unit, "utf8").matchAll(/^Environment="(\w+)=(.*)"$/gm);
    const env = Object.fromEntries([...settings].map(([, name, value]) => [name, value]));
    const [first, ...rest] = [...this.confinement, this.program, "--data", this.data, "run"];
    this.service = start(this.test, first, rest, { env });
  }

  async joinAsService(token: string, env: Record<string, string> = {}) {
    const [first, ...rest] = [
      ...ownLocks,
      ...["--unshare-user", "--uid", "1000", "--gid", "1000"],
      ...[this.program, "--data", this.data, "join", token, "--service"],
    ];
    const command = start(this.test, first, rest, { env: { ...this.env, ...env } });
    const asked = join(this.folder, "restart");
    await eventually("a restart", () => existsSync(asked) || command.child.exitCode !== null);
    if (existsSync(asked)) {
      await this.restart();
      rmSync(asked);
    }
    return command.ended;
  }
}

test("join --service", async (t) => {
  const lab = await new ServedLab(t).serve();
  const computer = new ServiceComputer(t);
  const token = await lab.invite();

  await t.test("leaves the invite unused where no browser opens a page", async () => {
    computer.setBrowser("broken");
    const { status, stderr } = await computer.joinAsService(token);
    assert.equal(status, 2, stderr);
    assert.match(stderr, /chromium opens no page: .*libnss3\.so/);
    assert.match(stderr, /invite is unused: no browser works .*apt install chromium/);
    assert.ok(!existsSync(computer.unit));
    computer.setBrowser("broken", false);
  });

  await t.test("gives the error of a service that is cut off, and stays enrolled", async () => {
    computer.confinement = ["unshare", "--user", "--net", "--map-current-user"];
    const { status, stdout, stderr } = await computer.joinAsService(token);
    assert.equal(status, 1, stderr);
    assert.match(stdout, /^Joined the lab/);
    assert.match(stderr, /has not connected: can't attend .*unreachable.*repeat this command/i);
    computer.confinement = [];
  });

  await t.test("can be repeated with the used invite, and ends once connected", async () => {
    const proxy = "http://ada:hunter2@127.0.0.1:1";
    const script = `#!/bin/sh\necho "$https_proxy" >"$0.saw"\nexec '${computer.env.PADDOCK_CHROMIUM}' "$@"`;
    const browser = computer.write("watched", script);
    chmodSync(browser, 0o700);
    const env = { https_proxy: proxy, no_proxy: "127.0.0.1", PADDOCK_CHROMIUM: browser };
    const { status, stdout, stderr } = await computer.joinAsService(token, env);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /The service is connected/);
    assert.deepEqual(
      (await lab.json("devices")).map(({ connected }) => connected),
      [true],
    );

    assert.equal(readFileSync(`${browser}.saw`, "utf8"), `${proxy}\n`);
    const holders = [computer.unit, ...globSync(join(computer.data, "*"))].filter(
      (file) => statSync(file).isFile() && readFileSync(file, "utf8").includes(proxy),
    );
    assert.deepEqual(holders, [join(computer.data, "proxies")]);
    assert.equal(statSync(holders[0]).mode & 0o777, 0o600);
  });

  await t.test("takes a computer that has only an engine, or only phones", async () => {
    const noBrowser = { PADDOCK_CHROMIUM: "" };
    const manifest = computer.write("libexec/paddock/engines/mine/manifest.json", "{}");
    const withEngine = await computer.joinAsService(token, noBrowser);
    rmSync(join(manifest, ".."), { recursive: true });
    chmodSync(computer.write("bin/idevice_id", "#!/bin/sh\n"), 0o700);
    const driver = { PADDOCK_PHONE_DRIVER: "/bin/true" };
    const withPhones = await computer.joinAsService(token, { ...noBrowser, ...driver });

    for (const { status, stderr } of [withEngine, withPhones]) {
      assert.equal(status, 0, stderr);
      assert.match(stderr, /no browser works .*only its phones or engines/);
    }
    assert.ok(!existsSync(join(computer.data, "proxies")));
  });

  await t.test("says why a service exits, though an earlier agent is connected", async () => {
    // It stays, as one that was started by hand would.
    computer.service = undefined;
    const env = { PADDOCK_CHROMIUM: "", PADDOCK_PHONE_DRIVER: "/bin/true" };
    const { status, stderr } = await computer.joinAsService(token, env);
    assert.equal(status, 1, stderr);
    assert.match(stderr, /has not connected: another agent is running/);
  });
});
