// What the scripts tell the reader: a passing toast, and a notice that stays for as long as requests fail.

const TOAST_MS = 4000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/**
 * Shows one of the messages that the page brings in the reader's language.
 * @param {"copied" | "selected"} name
 */
export function say(name) {
  const toast = document.getElementById("toast");
  toast?.replaceChildren(toast.dataset[name] ?? "");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast?.replaceChildren(), TOAST_MS);
}

export function isInterrupted() {
  return document.querySelector("#interruption:not([hidden])") !== null;
}

export function endInterruption() {
  document.getElementById("interruption")?.toggleAttribute("hidden", true);
}

/**
 * Whether the answer is the page that was asked for. If it is not, the present page stays and says why.
 * @param {import("./requests.mjs").Answer} answer
 */
export function accept({ page, status, isDrawn }) {
  const notice = document.getElementById("interruption");
  if (!notice) return isDrawn;
  notice.hidden = isDrawn;
  if (isDrawn) return true;

  // A proxy's error page is not ours, and means as little as no answer.
  const [title, help] = [...page.querySelectorAll(".gate :is(h1, h1 + p)")].map((line) => line.textContent);
  const text = title ? `${title}. ${help}` : (notice.dataset.offline ?? "");
  const cause = notice.querySelector("strong");
  // A screen reader would repeat the notice at every change.
  if (cause?.textContent !== text) cause?.replaceChildren(text);
  notice.dataset.status = String(status);
  return false;
}
