import type { Page } from "../app.tsx";
import { glossary } from "../glossary.ts";
import { code, Embedded, prose, table } from "../widgets.tsx";
import { sentence } from "../words.ts";

/** The build puts the manual's own text into the page. */
function methodology(): Node {
  const { content } = document.getElementById("method") as HTMLTemplateElement;
  return (content.firstChild as Node).cloneNode(true);
}

export const methodPage = (): Page => ({
  title: "Methodology",
  body: (
    <article class="prose">
      <Embedded node={methodology()} />
      <h2>Flags</h2>
      {table(
        ["Flag", "Meaning"],
        glossary.flags.map(({ name, meaning }) => [code(name), sentence(meaning)]),
      )}
      <h2>Causes</h2>
      {table(
        ["Cause", "Category", "Fault", "Meaning"],
        glossary.causes.map((it) => [
          code(it.name),
          it.category,
          sentence(it.fault),
          prose(it.meaning),
        ]),
      )}
    </article>
  ),
});
