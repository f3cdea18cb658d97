// The manual's links, and the pages that the source names.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { marked } from "../../coordinator/dashboard/page/node_modules/marked/lib/marked.esm.js";
import { root } from "./support/lab.ts";

/** A page's anchors, as GitHub makes them from its headings, and the targets of its links. */
function readPage(page: string): { anchors: string[]; links: string[] } {
  const anchors: string[] = [];
  const links: string[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, page), "utf8")), (token) => {
    if (token.type === "link" || token.type === "image") links.push(token.href);
    if (token.type === "heading") {
      const words = token.text.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "");
      anchors.push(words.replaceAll(" ", "-"));
    }
  });
  return { anchors, links };
}

/** `target` is a path from the root, and may end in an anchor. */
function exists(target: string): boolean {
  const [path = "", anchor] = target.split("#");
  if (!existsSync(join(root, path))) return false;
  return anchor === undefined || readPage(path).anchors.includes(anchor);
}

test("every relative link in the manual leads to a file and a heading", () => {
  const links = globSync(["*.md", "docs/**/*.md"], { cwd: root }).flatMap((page) =>
    readPage(page)
      .links.filter((link) => !URL.canParse(link))
      .map((link) => ({
        page,
        target: link.startsWith("#") ? page + link : join(dirname(page), link),
      })),
  );
  assert.ok(links.length > 0);
  assert.deepEqual(
    links.filter(({ target }) => !exists(target)),
    [],
  );
});

test("every file of the manual that the source names exists", () => {
  // A longer path, as in another project's address, is not ours.
  const pattern = String.raw`(?<![\w/])docs/[\w/-]+\.\w+(#[\w-]+)?`;
  const search = ["grep", "--untracked", "-I", "--only-matching", "--perl-regexp", pattern];
  const mentions = execFileSync("git", search, { cwd: root, encoding: "utf8" }).trim().split("\n");
  assert.deepEqual(
    mentions.filter((mention) => !exists(mention.slice(mention.lastIndexOf(":") + 1))),
    [],
  );
});
