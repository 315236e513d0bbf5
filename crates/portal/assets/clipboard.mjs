import { say } from "./notices.mjs";

/** @param {string} id The element whose text is copied. */
export async function copy(id) {
  const source = document.getElementById(id);
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    say("copied");
  } catch {
    // There is no clipboard over plain HTTP, or in a frame that was not allowed one.
    getSelection()?.selectAllChildren(source);
    say("selected");
  }
}
