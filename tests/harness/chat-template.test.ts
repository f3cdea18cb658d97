import assert from "node:assert/strict";
import { test } from "node:test";
import { Kind } from "../../harness/src/failure.ts";
import { applyChatTemplate } from "../../harness/src/model/chat-template.ts";
import { assertFails } from "./support.ts";

function render(chatTemplate: string, message = "Hi"): string {
  return applyChatTemplate({ chatTemplate, bosToken: "<s>", eosToken: "</s>" }, message);
}

test("a model without a template gets the raw prompt", () => {
  assert.equal(render("", " 潮汐\n"), " 潮汐\n");
});

test("the message is the user's turn, and the assistant's is opened", () => {
  const template =
    "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{{ eos_token }}" +
    "{% endfor %}{% if add_generation_prompt %}[assistant]{% endif %}";
  assert.equal(render(template), "<s>[user]Hi</s>[assistant]");
});

test("a prompt that looks like Jinja is left as it is", () => {
  assert.equal(render("{{ messages[0].content }}", "{{ 1 + 1 }}"), "{{ 1 + 1 }}");
});

test("a template that asks for the date gets a fixed one", () => {
  const template = "{% if strftime_now is defined %}{{ strftime_now('%d %b %Y') }}{% endif %}";
  assert.equal(render(template), "26 Jul 2024");
});

test("a template's leading white space is treated as Jinja treats it", () => {
  assert.equal(render("\nA"), "\nA");
  assert.equal(render("  {% if true %}A{% endif %}"), "A");
});

test("a template that fails is the model's fault", async () => {
  const work = () => render("{{ raise_exception('needs a system turn') }}");
  await assertFails(work, Kind.MODEL_REFUSED, /needs a system turn/);
});
