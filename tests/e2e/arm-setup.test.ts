// The build scripts as they run on Arm Linux, with stand-ins for `uname` and for what they download.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type TestContext, test } from "node:test";
import { start } from "./support/processes.ts";

const root = join(import.meta.dirname, "../..");
const RELEASE = /\/emscripten-releases-builds\/linux\/[0-9a-f]{40}\/wasm-binaries-arm64\.tar\.xz$/;

/** A checkout that has only the scripts. Each step that would compile notes its name in `calls`. */
function standInArm(t: TestContext) {
  const home = fs.mkdtempSync(join(tmpdir(), "paddock arm "));
  t.after(() => fs.rmSync(home, { recursive: true }));
  const write = (name: string, text: string) => {
    fs.mkdirSync(dirname(join(home, name)), { recursive: true });
    fs.writeFileSync(join(home, name), text, { mode: 0o755 });
  };
  const tool = (name: string, script = "") =>
    write(name, `#!/bin/bash\necho "${name} $*" >>"$HOME/calls"\n${script}\n`);

  for (const path of ["deploy", "wasm/toolchain", "wasm/pins.sh"]) {
    fs.cpSync(join(root, path), join(home, path), { recursive: true });
  }
  for (const part of ["harness", "coordinator/dashboard/page", "wasm"]) tool(`${part}/build.sh`);
  tool("bin/cmake");
  tool("bin/curl", 'until [ "$1" = --output ]; do shift; done; cp "$HOME/download" "$2"');
  tool("bin/micromamba", 'until [ "$1" = --prefix ]; do shift; done; mkdir "$2"');
  write("bin/uname", "#!/bin/sh\ncase $1 in -s) echo Linux ;; -sm) echo Linux aarch64 ;; esac\n");
  write("calls", "");

  const env = {
    HOME: home,
    PATH: `${home}/bin:/usr/bin:/bin`,
    PADDOCK_SKIP_PACKAGES: "1",
    PADDOCK_TAKES_TURNS: "1",
  };
  return {
    home,
    write,
    bash: (script: string) => start(t, "bash", ["-c", script], { cwd: home, env }).ended,
    calls: () => fs.readFileSync(join(home, "calls"), "utf8").split("\n").filter(Boolean),
  };
}

test("Arm Linux takes Emscripten from its makers' release, once", async (t) => {
  const arm = standInArm(t);
  arm.write("install/bin/clang", "#!/bin/sh\necho clang\n");
  arm.write("install/bin/wasm-opt", "#!/bin/sh\necho wasm-opt\n");
  arm.write(
    "install/emscripten/emcc",
    '#!/bin/sh\n"$EM_LLVM_ROOT/clang" && "$EM_BINARYEN_ROOT/bin/wasm-opt"\n',
  );
  execFileSync("tar", ["-cJf", "download", "install"], { cwd: arm.home });
  const archive = fs.readFileSync(join(arm.home, "download"));
  const script = `set -e
    source deploy/setup/conda.sh; source wasm/pins.sh; source wasm/toolchain/emscripten.sh
    EMSCRIPTEN_ARM_SHA256=${createHash("sha256").update(archive).digest("hex")}
    use_emscripten; emcc`;

  for (let time = 0; time < 2; time++) {
    const { stdout, stderr } = await arm.bash(script);
    assert.equal(stdout, "clang\nwasm-opt\n", stderr);
  }
  const [download, conda, ...others] = arm.calls();
  assert.match(download, RELEASE);
  assert.doesNotMatch(conda.split("conda-forge")[1], /emscripten|binaryen/);
  assert.deepEqual(others, []);
});

test("a build that can't have Emscripten stops at once, with the ways round", async (t) => {
  for (const [download, cause] of [
    [undefined, /could not download Emscripten/],
    ["<html>Sign in to use this network</html>", /wasm-binaries-arm64\.tar\.xz has SHA-256/],
  ] as const) {
    const arm = standInArm(t);
    if (download) arm.write("download", download);
    const { status, stderr } = await arm.bash("deploy/build.sh");
    assert.equal(status, 1);
    assert.match(stderr, cause);
    assert.match(stderr, /step 1.*package\.sh --agent.*PADDOCK_ENGINES/s);
    assert.equal(arm.calls().length, 1, arm.calls().join("\n"));
  }
});

test("with bundles from elsewhere, a build needs no Emscripten", async (t) => {
  const arm = standInArm(t);
  for (const file of ["manifest.json", "engine.js"]) arm.write(`unpacked/jspi/${file}`, file);
  for (const [folder, cause] of [
    ["unpacked/jspi", /the folder that holds jspi\/manifest\.json/],
    ["unpacked", /jspi lacks engine\.js or engine\.wasm/],
  ] as const) {
    const { status, stderr } = await arm.bash(`PADDOCK_ENGINES=${folder} deploy/build.sh`);
    assert.equal(status, 1);
    assert.match(stderr, cause);
  }
  assert.deepEqual(arm.calls(), []);

  arm.write("unpacked/jspi/engine.wasm", "wasm");
  for (const file of ["manifest.json", "engine.js", "engine.wasm"]) {
    arm.write(`unpacked-tuned/relaxed/${file}`, "tuned");
  }
  const { status, stderr } = await arm.bash(
    "cd deploy && PADDOCK_ENGINES=../unpacked/ ./build.sh --all-engines",
  );
  assert.equal(status, 0, stderr);
  const installed = join(arm.home, "build/share/paddock/engines/llama.cpp/jspi/engine.wasm");
  assert.equal(fs.readFileSync(installed, "utf8"), "wasm");
  const tuned = installed.replace("llama.cpp/jspi", "llama.cpp-tuned/relaxed");
  assert.equal(fs.readFileSync(tuned, "utf8"), "tuned");
  assert.doesNotMatch(arm.calls().join("\n"), /^(bin\/curl|bin\/micromamba|wasm\/build\.sh)/m);
});

test("the agent's package needs neither Emscripten nor Node", async (t) => {
  const arm = standInArm(t);
  arm.write("bin/cpack", "#!/bin/sh\n");
  const { status, stderr } = await arm.bash("deploy/package.sh --agent");
  assert.equal(status, 0, stderr);
  assert.match(arm.calls()[0], /-DPADDOCK_COORDINATOR=OFF/);
  for (const call of arm.calls()) assert.match(call, /^bin\/cmake /);
});
