// What the portal does differently inside a frame.

import { all } from "./dom.mjs";
import { download } from "./download.mjs";
import { cancelNavigation, navigate, refresh } from "./navigation.mjs";
import { request } from "./requests.mjs";
import { renewSession } from "./session.mjs";
import { restoreToken, setToken, token } from "./token.mjs";

const FLOATING = "#interruption:not([hidden]), #toast:not(:empty), :popover-open";
const LOOK_EVERY_MS = 100;

export function startInFrame() {
  document.documentElement.classList.add("framed");
  restoreToken();
  followView();
  addEventListener("message", renewSession);
  addEventListener("pagehide", (event) => {
    // The browser keeps the host page alive, to show it on Back to whoever then has the tab.
    if (!event.persisted) return;
    cancelNavigation();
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

function clear() {
  document.title = "";
  document.body.replaceChildren(...all("#interruption", HTMLElement));
}

/**
 * Tells the styles how much of a tall frame is out of view, so that what floats stays within the rest. A frame does
 * not hear the platform's page scroll, and an observer reports only when it starts or crosses a threshold.
 */
function followView() {
  const root = document.documentElement;
  const observer = new IntersectionObserver(([{ intersectionRect, isIntersecting }]) => {
    observer.disconnect();
    if (!isIntersecting) return;
    root.style.setProperty("--above-view", `${intersectionRect.top}px`);
    root.style.setProperty("--below-view", `${innerHeight - intersectionRect.bottom}px`);
  });
  setInterval(() => document.querySelector(FLOATING) && observer.observe(root), LOOK_EVERY_MS);
}

/**
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} event
 */
export function followLink(link, event) {
  event.preventDefault();
  if (link.hash) document.getElementById(link.hash.slice(1))?.focus();
  else if ("download" in link.dataset) download(link);
  else navigate(request(link.href), "push");
}
