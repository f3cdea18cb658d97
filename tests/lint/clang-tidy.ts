// Runs clang-tidy on those of the given files that it has not already passed as they are now.
// tests/lint.sh calls it, in the repository's root.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { parseArgs } from "node:util";
import { type Check, CleanResults } from "./clean-results.ts";
import {
  type CompileCommand,
  clangCommand,
  compilationOfHeader,
  isUnityFile,
  readBuild,
  realPath,
} from "./compile-commands.ts";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    clang: { type: "string", default: "" },
    build: { type: "string", default: "build" },
    cache: { type: "string", default: "" },
    // Libraries' headers take most of the time, and are then parsed once for each folder.
    "by-folder": { type: "boolean", default: false },
    "wasm-build": { type: "string", multiple: true, default: [] },
  },
});

const folders = { root: process.cwd(), build: realPath(options.build) };
const clangTidy = join(dirname(options.clang), "clang-tidy");
const compilations = new Map([
  ...readBuild(folders),
  // Where two of them build a file, the first one's flags are kept.
  ...options["wasm-build"].toReversed().flatMap((build) => [...readBuild({ ...folders, build })]),
]);
const scratch = mkdtempSync(join(tmpdir(), "paddock-tidy-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));

function fail(message: string): void {
  console.error(message.trimEnd());
  process.exitCode = 1;
}

function commandsFor(files: string[]): CompileCommand[] {
  const flagsByUnit = new Map<string, string[]>();
  for (const file of files) {
    const built = file.endsWith(".h")
      ? compilationOfHeader(file, compilations)
      : compilations.get(file);
    if (built) {
      flagsByUnit.set(options["by-folder"] ? built.unit : file, built.flags);
    } else {
      fail(
        `${relative(folders.root, file)}: error: the build does not compile this file. ` +
          "List it in a CMakeLists.txt, and run deploy/build.sh --tests.",
      );
    }
  }
  return [...flagsByUnit].map(([unit, flags]) => clangCommand(options.clang, unit, flags));
}

function writeDatabase(commands: CompileCommand[]): string {
  const database = join(scratch, "compile_commands.json");
  writeFileSync(database, JSON.stringify(commands));
  return database;
}

/** Asks clang itself what each file includes, so that a newly shadowed header counts too. */
function findInputs(commands: CompileCommand[]): Check[] {
  if (commands.length === 0) return [];
  const scan = spawnSync(
    join(dirname(options.clang), "clang-scan-deps"),
    [`--compilation-database=${writeDatabase(commands)}`, "--format=experimental-full"],
    { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY },
  );
  if (scan.status !== 0) fail(scan.stderr ?? String(scan.error));
  const inputsByFile = new Map<string, string[]>();
  for (const unit of scan.stdout ? JSON.parse(scan.stdout)["translation-units"] : []) {
    for (const command of unit.commands) {
      inputsByFile.set(command["input-file"], command["file-deps"]);
    }
  }
  return commands.flatMap((command) => {
    const inputs = inputsByFile.get(command.file);
    if (inputs) return [{ command, inputs }];
    fail(`${relative(folders.root, command.file)}: error: could not follow its includes`);
    return [];
  });
}

/** A header is checked with the sources that include it, and on its own if there are none. */
function planChecks(files: string[]): Check[] {
  const sources = findInputs(commandsFor(files.filter((file) => !file.endsWith(".h"))));
  const included = new Set(sources.flatMap((check) => check.inputs));
  const loneHeaders = files.filter((file) => file.endsWith(".h") && !included.has(file));
  return [...sources, ...findInputs(commandsFor(loneHeaders))];
}

async function passes(check: Check): Promise<boolean> {
  const { file } = check.command;
  // A unity file includes sources, and may lie outside the checkout.
  const unity = ["--checks=-bugprone-suspicious-include", "--config-file=.clang-tidy"];
  const extra = isUnityFile(file) ? unity : [];
  const child = spawn(clangTidy, ["-p", scratch, "--quiet", ...extra, file]);
  const output: Buffer[] = [];
  child.stdout.on("data", (chunk) => output.push(chunk));
  child.stderr.on("data", (chunk) => output.push(chunk));
  const [status, signal] = await once(child, "close");
  if (status !== 0) fail(`${Buffer.concat(output)}${signal ? `clang-tidy got ${signal}` : ""}`);
  return status === 0;
}

function toolIdentity(): string {
  const version = spawnSync(clangTidy, ["--version"], { encoding: "utf8" }).stdout;
  return [realPath(clangTidy), version, readFileSync(import.meta.filename)].join("\n");
}

const cleanResults = new CleanResults(options.cache, folders, toolIdentity());
// The darwin_* files are built only on a Mac.
const built = positionals.filter((file) => !basename(file).startsWith("darwin_"));
const checks = planChecks(built.map((file) => realPath(file)));
const queue = checks.filter((check) => !cleanResults.has(check));
const total = queue.length;
console.error(`${total} to check, ${checks.length - total} unchanged since they passed`);
writeDatabase(queue.map((check) => check.command));

let started = 0;
async function work(): Promise<void> {
  for (let check = queue.shift(); check; check = queue.shift()) {
    console.error(`[${++started}/${total}] ${relative(folders.root, check.command.file)}`);
    if (await passes(check)) cleanResults.add(check);
  }
}
const gigabytesFree = Math.floor(process.availableMemory() / 2 ** 30);
const workers = Math.max(1, Math.min(availableParallelism(), gigabytesFree));
await Promise.all(Array.from({ length: workers }, work));
