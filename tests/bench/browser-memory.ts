import { readFileSync } from "node:fs";
import { bin } from "../e2e/support/lab.ts";
import { descendants } from "../e2e/support/processes.ts";

/** Memory that no file backs, with shared pages counted once. */
function megabytesOf({ pid }) {
  try {
    const lines = readFileSync(`/proc/${pid}/smaps_rollup`, "utf8");
    const sizes = [...lines.matchAll(/^Pss_(?:Anon|Shmem): +(\d+) kB/gm)];
    return sizes.reduce((sum, [, kibibytes]) => sum + (kibibytes * 1024) / 1e6, 0);
  } catch {
    return 0;
  }
}

export function browserMegabytes(root) {
  return descendants(root)
    .filter(({ command }) => !command.startsWith(bin))
    .reduce((sum, member) => sum + megabytesOf(member), 0);
}
