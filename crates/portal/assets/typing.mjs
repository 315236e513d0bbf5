// Carries what is in a page's fields over to a new drawing of the same page.

import { all } from "./dom.mjs";

/** @param {ParentNode} root */
function fields(root) {
  return [
    // A hidden field says what its button does, and is the new page's. Only `drawn` belongs with the typing.
    ...all("input[name]:not([type=hidden]), input[name=drawn]", HTMLInputElement, root),
    ...all("textarea", HTMLTextAreaElement, root),
    ...all("select", HTMLSelectElement, root),
  ];
}

/** @param {ReturnType<typeof fields>[number]} field */
function identity(field) {
  const isChoice = field.type === "radio" || field.type === "checkbox";
  return JSON.stringify([field.form?.getAttribute("action"), field.name, isChoice && field.value]);
}

/** @returns {() => void} Fills the page that has taken the present one's place. */
export function holdTyping() {
  const held = new Map(fields(document).map((field) => [identity(field), field]));
  const folds = all("details[id]", HTMLDetailsElement);
  return () => {
    for (const field of fields(document)) {
      const old = held.get(identity(field));
      if (old) field.value = old.value;
      if (old && "checked" in old && "checked" in field) field.checked = old.checked;
    }
    for (const fold of folds) document.getElementById(fold.id)?.toggleAttribute("open", fold.open);
    document.querySelector("form[data-preview]")?.dispatchEvent(new Event("input", { bubbles: true }));
  };
}
