// Navigation inside a frame. The browser's own would not carry the session's token.

import { all } from "./dom.mjs";
import { ask, submit } from "./requests.mjs";
import { record, restoreToken, setToken, token } from "./token.mjs";

/** Counts navigations, so that a slow one cannot replace a later one. */
let latest = 0;

export function startInFrame() {
  document.documentElement.classList.add("framed");
  restoreToken();
  addEventListener("popstate", refresh);
  addEventListener("pagehide", (event) => {
    // The browser keeps the host page alive, to show it on Back to whoever then has the tab.
    if (!event.persisted) return;
    latest++;
    setToken(undefined);
    clear();
  });
  addEventListener("pageshow", (event) => event.persisted && refresh());
  if (token || !document.querySelector("form[data-opens-session]")) {
    // Over plain HTTP the server cannot tell a frame, and may have drawn this page for the browser's cookie.
    clear();
    refresh();
  }
}

function refresh() {
  navigate(ask(location.href), "replace");
}

function clear() {
  document.title = "";
  document.body.replaceChildren(...all("#toast", HTMLElement));
}

/**
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} event
 */
export function followLink(link, event) {
  event.preventDefault();
  if (link.hash) document.getElementById(link.hash.slice(1))?.focus();
  else navigate(ask(link.href), "push");
}

/** @param {HTMLFormElement} form */
export function submitInFrame(form) {
  return navigate(submit(form), "opensSession" in form.dataset ? "replace" : "push");
}

/**
 * @param {Promise<import("./requests.mjs").Answer>} coming
 * @param {"push" | "replace"} how
 */
async function navigate(coming, how) {
  const turn = ++latest;
  const { page, url } = await coming;
  if (turn !== latest) return;
  record(url === location.href ? "replace" : how, url);

  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  document.documentElement.dataset.locale = page.documentElement.dataset.locale;
  document.body.replaceWith(page.body);
  scrollTo(0, 0);
  // The focus is not moved on arrival, when the platform's page has the focus.
  if (how === "push") {
    document.getElementById("main")?.focus({ preventScroll: true });
    all("[aria-invalid]", HTMLElement)[0]?.focus();
  }
  document.dispatchEvent(new Event("pagechange"));
}
