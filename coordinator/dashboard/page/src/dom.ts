// Every string becomes a text node or an attribute's value. Nothing here parses HTML.

export type Child = Node | string | false | undefined | Child[];
export type Attributes = Record<string, string | boolean | undefined>;

function append(parent: Element, child: Child): void {
  if (Array.isArray(child)) for (const item of child) append(parent, item);
  else if (child) parent.append(child);
}

/** `selector` is a tag and its classes, such as "td.number". */
export function h(selector: string, first?: Attributes | Child, ...children: Child[]): HTMLElement {
  const [tag = "", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  if (typeof first === "object" && !Array.isArray(first) && !(first instanceof Node)) {
    for (const [name, value] of Object.entries(first)) {
      if (value !== undefined && value !== false) {
        element.setAttribute(name, value === true ? "" : value);
      }
    }
  } else {
    append(element, first);
  }
  append(element, children);
  return element;
}

export function template(id: string): DocumentFragment {
  return (document.getElementById(id) as HTMLTemplateElement).content.cloneNode(
    true,
  ) as DocumentFragment;
}

/** Makes `old` like `fresh` in place, so that an update keeps focus, selection and scrolling. */
export function morph(old: ChildNode, fresh: ChildNode): void {
  if (old.isEqualNode(fresh)) return;
  if (
    !(old instanceof HTMLElement && fresh instanceof HTMLElement) ||
    old.tagName !== fresh.tagName
  ) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const value =
    fresh instanceof HTMLSelectElement || fresh instanceof HTMLInputElement
      ? fresh.value
      : undefined;
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  for (const [index, child] of freshes.entries()) {
    const counterpart = olds[index];
    if (counterpart) morph(counterpart, child);
    else old.append(child);
  }
  for (const extra of olds.slice(freshes.length)) extra.remove();
  if (value !== undefined) (old as HTMLInputElement).value = value;
}
