// The Python client as pip installs it from the checkout, with the fixture's dependencies.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { clients, outputOf, startCode } from "./api-clients.ts";
import { root } from "./lab.ts";

export const venv = mkdtempSync(join(tmpdir(), "paddock-venv-"));
process.on("exit", () => rmSync(venv, { recursive: true, force: true }));

export const python = join(venv, "bin/python");
const create = ["-m", "venv", "--system-site-packages", "--without-pip", venv];
execFileSync(join(clients.trim(), "python"), create);
const install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "./proto/python"];
execFileSync(python, install, { cwd: root });

// `refusal` gives the code and the message with which a call fails.
const PRELUDE = `
import json, sys
from paddock_api import *

def say(value):
    print(json.dumps(value), flush=True)

def refusal(call, *args, **options):
    try:
        call(*args, **options)
    except PaddockError as error:
        return f"{error.code.name} {error}"
    except TimeoutError as error:
        return f"TimeoutError {error}"
`;

/** Starts code in `person`'s folder, where `connect()` finds their login. */
export function startPython(person, code) {
  return startCode(person, python, `${PRELUDE}\n${code}`);
}

/** Each value that the code gave to `say`. It must succeed. */
export async function saidBy(started) {
  const lines = (await outputOf(started)).trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}
