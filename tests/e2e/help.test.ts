// Each command's examples, and completion in real shells.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { succeeds } from "./support/container.ts";
import { bin, Lab, root } from "./support/lab.ts";
import { eventually, start } from "./support/processes.ts";

const scripts = join(root, "deploy/completion");

function shell(t, program, ...args) {
  const lab = new Lab(t);
  lab.write("work/quants.toml", "");
  lab.write("work/quiet lab/lock", "");
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: lab.folder, TERM: "vt100", scripts };
  return start(t, program, args, { cwd: join(lab.folder, "work"), env });
}

/** The help of a command, and of every command inside it. */
async function helpPages(lab, words) {
  const { stdout } = await succeeds(lab.launch(...words, "--help"));
  const list = /^Subcommands:\n(( .*\n)+)/im.exec(stdout)?.[1] ?? "";
  const inner = [...list.matchAll(/^ {2}(\S+)/gm)].map(([, name]) => [...words, name]);
  const pages = await Promise.all(inner.map((command) => helpPages(lab, command)));
  return [{ words, text: stdout }, ...pages.flat()];
}

for (const program of ["paddock", "paddock-agent"]) {
  test(`every command of ${program} has examples, and each of them parses`, async (t) => {
    const pages = await helpPages(new Lab(t), [program]);
    assert.ok(pages.length > 4);
    const examples = new Set();
    for (const { words, text } of pages) {
      const lines = /^Examples:\n(( .*\n)+)/m.exec(text)?.[1].trim().split(/\n */);
      assert.ok(lines, `${words.join(" ")} has no examples`);
      for (const line of lines) {
        assert.ok(line.startsWith(`${program} `) && line.includes(words.slice(1).join(" ")), line);
        examples.add(line);
      }
    }

    // A word too many is the last thing that the parser objects to, and then nothing runs.
    const wrapper = `${program}() { command ${program} "$@" --surplus 2>&3; }; exec 3>&1 2>/dev/null`;
    const script = [wrapper, ...examples].join("\n");
    const answers = (await shell(t, "bash", "-c", script).ended).stdout
      .split("\n")
      .filter((line) => line.startsWith(`${program}: `));
    for (const [index, example] of [...examples].entries()) {
      assert.match(answers[index], /argument was not expected: --surplus;/, example);
    }
  });
}

// What is typed before a tab, and what it becomes.
const completions = [
  ["paddock dev", "devices"],
  ["paddock --data results devices dr", "drain"],
  ["paddock devices drain rack1-03 --rea", "--reason"],
  ["paddock serve --listen 0.0.0.0:7447 --adv", "--advertise"],
  ["paddock run --detach --format c", "csv"],
  ["paddock invite --role=op", "--role=operator"],
  ["paddock plan qua", "quants.toml"],
  ["paddock import a b qua", "quants.toml"],
  ["paddock results --data qu", "quiet lab"],
  ["paddock results qua", "qua"],
  ["paddock-agent jo", "join"],
  ["paddock-agent probe --format m", "md"],
  ["paddock-agent join --token-file=qua", "--token-file=quants.toml"],
];
const assertCompleted = (words) =>
  assert.deepEqual(
    words.map((word) => word.replace(/\/$/, "")),
    completions.map(([, word]) => word),
  );

const interactive = {
  bash: ["bash --norc --noprofile -i", 'source "$scripts/paddock.bash"'],
  zsh: ["zsh -f -i", 'bindkey -e; fpath+=("$scripts"); autoload compinit; compinit -u -D'],
};
for (const [name, [command, setUp]] of Object.entries(interactive)) {
  test(`the tab key completes in ${name}`, async (t) => {
    const terminal = shell(t, "script", "--quiet", "--command", command, "/dev/null");
    const results = () => [...terminal.stdout.matchAll(/<<(.*)>>/g)].map(([, word]) => word);
    const type = async (keys) => {
      const before = results().length;
      terminal.child.stdin.write(keys);
      await eventually(keys, () => results().length > before);
    };
    await type(`${setUp}; last() { printf '<%s%s>\\n' '<' "\${@: -1}>"; }; last ready\n`);
    // Ctrl-A goes to the start of the line, which then prints its last word.
    for (const [typed] of completions) await type(`${typed}\t\x01last \n`);
    terminal.child.stdin.end("exit\n");
    assertCompleted(results().slice(1));
  });
}

test("fish completes", async (t) => {
  const script = `source "$scripts/paddock.fish"
    for typed in $argv; complete --do-complete $typed | cut -f1 | string join ,; or true; echo .; end`;
  const typed = completions.map(([line]) => line);
  const { stdout } = await succeeds(shell(t, "fish", "--no-config", "-c", script, ...typed));
  const offers = stdout.split(".\n").map((text) => text.trim() || "qua");
  assertCompleted(offers.slice(0, -1));
});
