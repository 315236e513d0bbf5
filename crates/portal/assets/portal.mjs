// Wires up the scripts. The pages work without them, except in a frame.

import { copy } from "./clipboard.mjs";
import { all, on, pause } from "./dom.mjs";
import { insertPath, previewSoon } from "./editor.mjs";
import { followLink, startInFrame } from "./frame.mjs";
import { followHistory, redraw, send } from "./navigation.mjs";
import { accept } from "./notices.mjs";
import { fillRegions, keepLive, rememberRegions } from "./regions.mjs";
import { submit } from "./requests.mjs";
import { lookForSession } from "./session.mjs";
import { localiseTimes, sendInstants } from "./times.mjs";
import { isFramed, record } from "./token.mjs";

const DOUBLE_PRESS_MS = 2000;
const YEAR_SECONDS = 365 * 24 * 3600;

/**
 * Shows only the region `data-into` of the page that answers the form.
 * @param {HTMLFormElement} form
 */
async function submitInPlace(form) {
  const answer = await submit(form);
  if (!accept(answer)) return;
  fillRegions(answer.page, [form.dataset.into ?? ""]);
  keepLive(true);
  if (form.dataset.thenCopy) await copy(form.dataset.thenCopy);
}

/**
 * How the script sends a form, unless that is left to the browser.
 * @param {HTMLFormElement} form
 */
function senderOf(form) {
  if (form.dataset.into) return submitInPlace;
  const holdsTyping = form.matches(
    "[method=post]:not([data-opens-session]):has(.field > :is(input, textarea))",
  );
  return isFramed || holdsTyping ? send : undefined;
}

function startPage() {
  // A reload of a form's answer would send the form again.
  for (const answer of all("[data-address]", HTMLElement)) record("replace", answer.dataset.address ?? "");
  rememberRegions();
  localiseTimes(document);
  keepLive(new URLSearchParams(location.search).has("done"));
  // On a phone, the current tab can be out of sight.
  for (const tab of all(".tabs [aria-current]", HTMLElement)) {
    tab.parentElement?.scrollTo({ left: tab.offsetLeft - innerWidth / 3 });
  }
  for (const form of all("form[data-automatic]", HTMLFormElement)) form.requestSubmit();
}

on("click", "[data-copy]", HTMLElement, (button) => copy(button.dataset.copy ?? ""));
on("click", "[data-insert]", HTMLElement, (button) => insertPath(button.dataset.insert ?? ""));
on("input", "form[data-preview]", HTMLFormElement, previewSoon);
on("formdata", "form", HTMLFormElement, sendInstants);

on("click", "[data-language]", HTMLElement, (button) => {
  const path = document.documentElement.dataset.base;
  const secure = location.protocol === "https:" ? "; secure" : "";
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing over plain HTTP.
  document.cookie = `pombo_language=${button.dataset.language}; path=${path}; max-age=${YEAR_SECONDS}; samesite=lax${secure}`;
  redraw();
});

on("submit", "form", HTMLFormElement, async (form, event) => {
  // A second press while the first is on its way would do the thing twice.
  if (form.ariaBusy) return event.preventDefault();
  const sender = senderOf(form);
  form.ariaBusy = "true";
  try {
    if (sender) event.preventDefault();
    await (sender ? sender(form) : pause(DOUBLE_PRESS_MS));
  } finally {
    form.ariaBusy = null;
  }
});

document.addEventListener("pagechange", startPage);
addEventListener("popstate", followHistory);
if (isFramed) {
  on("click", "a[href]", HTMLAnchorElement, followLink);
  startInFrame();
} else {
  addEventListener("focus", lookForSession);
}
startPage();
