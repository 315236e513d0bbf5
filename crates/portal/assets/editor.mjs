// The template's editor.

import { all, pause, toastProblem } from "./dom.mjs";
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
  const { page, ok } = await submit(form, form.dataset.preview);
  if (turn !== latest) return;
  if (ok) fillRegions(page, ["preview", "paths"]);
  else toastProblem(page);
}

/**
 * Puts a path at the caret, with the quotes or the object that it needs there.
 * @param {string} path
 */
export function insertPath(path) {
  const [editor] = all("#field-template", HTMLTextAreaElement);
  const before = editor.value.slice(0, editor.selectionStart).replaceAll(/\\./g, "");
  const isInString = before.split('"').length % 2 === 0;
  const quoted = JSON.stringify(`{{${path}}}`);
  const member = `${JSON.stringify(path.split(".").at(-1))}: ${quoted}`;
  const closing = /(\S)\s*\}\s*$/.exec(editor.value);

  if (isInString) {
    editor.setRangeText(quoted.slice(1, -1), editor.selectionStart, editor.selectionEnd, "end");
  } else if (editor.value.trim() === "") {
    editor.value = `{\n  ${member}\n}`;
  } else if (closing && !/[:[,]\s*$/.test(before)) {
    const comma = /[{,]/.test(closing[1]) ? "" : ",";
    editor.setRangeText(`${comma}\n  ${member}\n}`, closing.index + 1, editor.value.length, "end");
  } else {
    const wantsMember = /["}\]\w]\s*,\s*$/.test(before) && before.lastIndexOf("[") <= before.lastIndexOf("]");
    editor.setRangeText(wantsMember ? member : quoted, editor.selectionStart, editor.selectionEnd, "end");
  }
  editor.focus();
  editor.dispatchEvent(new Event("input", { bubbles: true }));
}
