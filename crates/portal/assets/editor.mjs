// The template's editor.

import { all, pause } from "./dom.mjs";
import { accept } from "./notices.mjs";
import { fillRegions } from "./regions.mjs";
import { submit } from "./requests.mjs";

const TYPING_PAUSE_MS = 200;

/** Counts edits, so that only the last is previewed. */
let latest = 0;

/** @param {HTMLFormElement} form */
export async function previewSoon(form) {
  const turn = ++latest;
  await pause(TYPING_PAUSE_MS);
  if (turn !== latest) return;
  const answer = await submit(form, form.dataset.preview);
  if (turn === latest && accept(answer)) fillRegions(answer.page, ["preview", "paths"]);
}

/**
 * The shortest end of a path that the template does not have as a key yet: `nome`, then `produto_nome`.
 * @param {string} path
 * @param {string} template Need not be valid JSON.
 */
function freeKey(path, template) {
  const strings = [...template.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?/g)];
  const taken = new Set(strings.filter(([, , colon]) => colon).map(([, quoted]) => quoted));
  const steps = path.split(".");
  for (let length = 1; ; length++) {
    const number = length > steps.length ? [length - steps.length + 1] : [];
    const key = JSON.stringify([...steps.slice(-length), ...number].join("_"));
    if (!taken.has(key)) return key;
  }
}

/**
 * Puts a path at the caret if a value can stand there, and otherwise adds a member for it.
 * @param {string} path
 */
export function insertPath(path) {
  const [editor] = all("#field-template", HTMLTextAreaElement);
  if (editor.value.trim() === "") editor.value = "{}";
  const { value, selectionStart, selectionEnd } = editor;
  const before = value.slice(0, selectionStart).replaceAll(/\\./g, "");
  const isInString = before.split('"').length % 2 === 0;
  const wantsValue = /[:[]\s*$/.test(before);
  const objectEnd = /(\S)\s*\}\s*$/.exec(value);
  const quoted = JSON.stringify(`{{${path}}}`);

  if (isInString || wantsValue || !objectEnd) {
    editor.setRangeText(isInString ? quoted.slice(1, -1) : quoted, selectionStart, selectionEnd, "end");
  } else {
    const comma = /[{,]/.test(objectEnd[1]) ? "" : ",";
    const name = freeKey(path, value);
    editor.setRangeText(`${comma}\n  ${name}: ${quoted}\n}`, objectEnd.index + 1, value.length, "end");
  }
  editor.focus();
  editor.dispatchEvent(new Event("input", { bubbles: true }));
}
