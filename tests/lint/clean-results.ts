// Remembers what clang-tidy passed, under a hash of everything that its verdict depends on.

import { createHash, hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type CompileCommand, type Folders, isInside } from "./compile-commands.ts";

export interface Check {
  command: CompileCommand;
  /** The file and every header that it includes, the system's too. */
  inputs: string[];
}

export class CleanResults {
  readonly #store: string;
  readonly #folders: Folders;
  readonly #toolIdentity: string;
  readonly #digests = new Map<string, string>();

  constructor(store: string, folders: Folders, toolIdentity: string) {
    this.#store = store;
    this.#folders = folders;
    this.#toolIdentity = toolIdentity;
    mkdirSync(store, { recursive: true });
  }

  has(check: Check): boolean {
    return existsSync(join(this.#store, this.#key(check, this.#firstDigest)));
  }

  /** Call `has` before the check runs. If a file has changed since, nothing is remembered. */
  add(check: Check): void {
    const key = this.#key(check, this.#firstDigest);
    if (key === this.#key(check, currentDigest)) writeFileSync(join(this.#store, key), "");
  }

  readonly #firstDigest = (file: string): string => {
    const digest = this.#digests.get(file) ?? currentDigest(file);
    this.#digests.set(file, digest);
    return digest;
  };

  #key(check: Check, digestOf: (file: string) => string): string {
    const files = [...check.inputs, ...this.#configFiles(check.inputs)];
    const parts = [
      this.#toolIdentity,
      check.command.arguments.map((word) => this.#withoutCheckoutPath(word)),
      files.map((file) => `${this.#withoutCheckoutPath(file)} ${digestOf(file)}`).sort(),
    ];
    return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
  }

  /** Every place where a .clang-tidy would apply to one of our files. */
  #configFiles(inputs: string[]): string[] {
    const { root, build } = this.#folders;
    const configs = new Set<string>();
    for (const file of inputs.filter((input) => !isInside(input, build))) {
      for (let folder = dirname(file); isInside(folder, root); folder = dirname(folder)) {
        configs.add(join(folder, ".clang-tidy"));
      }
    }
    return [...configs];
  }

  #withoutCheckoutPath(text: string): string {
    return text.replace(this.#folders.build, "<build>").replace(this.#folders.root, "<root>");
  }
}

function currentDigest(file: string): string {
  return existsSync(file) ? hash("sha256", readFileSync(file)) : "absent";
}
