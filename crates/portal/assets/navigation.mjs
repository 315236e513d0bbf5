// Shows another page without the browser's own navigation, which would lose what is typed when a form is refused,
// and in a frame would not carry the session's token.

import { all } from "./dom.mjs";
import { accept } from "./notices.mjs";
import { request, submit } from "./requests.mjs";
import { record } from "./token.mjs";
import { holdTyping } from "./typing.mjs";

/** @typedef {import("./requests.mjs").Answer} Answer */

/** Counts navigations, so that a slow one cannot replace a later one. */
let latest = 0;
let shownAddress = address();

function address() {
  return location.pathname + location.search;
}

export function cancelNavigation() {
  latest++;
}

/**
 * @param {Promise<Answer>} coming
 * @param {"push" | "replace"} how
 * @param {boolean} showsProblems Otherwise the present page stays, and says what the problem is.
 * @returns {Promise<boolean>} Whether the page was replaced.
 */
export async function navigate(coming, how, showsProblems = true) {
  const turn = ++latest;
  const answer = await coming;
  const { page, url } = answer;
  if (turn !== latest || !((showsProblems && page.getElementById("main")) || accept(answer))) return false;
  record(url === location.href ? "replace" : how, url);
  shownAddress = address();

  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  document.documentElement.dataset.locale = page.documentElement.dataset.locale;
  document.body.replaceWith(page.body);
  // The focus is not moved on arrival, when the platform's page has the focus.
  if (how === "push") {
    scrollTo(0, 0);
    // In a tall frame, it is the platform's page that scrolls.
    document.querySelector("main > [role=status], h1")?.scrollIntoView({ block: "nearest" });
    document.getElementById("main")?.focus({ preventScroll: true });
    all("[aria-invalid]", HTMLElement)[0]?.focus();
  }
  document.dispatchEvent(new Event("pagechange"));
  return true;
}

export function refresh() {
  return navigate(request(location.href), "replace");
}

/** Back and Forward. A link within the page changes only the hash. */
export function followHistory() {
  if (address() !== shownAddress) refresh();
}

/** @param {HTMLFormElement} form */
export function send(form) {
  if ("opensSession" in form.dataset) return navigate(submit(form), "replace");
  return navigate(submit(form), "push", false);
}

/** Draws the page again, as in another language, with all that has been typed into it. */
export async function redraw() {
  const answer = await request(address());
  const restoreTyping = holdTyping();
  const hasSession = document.querySelector("[name=csrf]") !== null;
  if (await navigate(Promise.resolve(answer), "replace", !hasSession)) restoreTyping();
}
