// Swaps parts of the page for the same parts of a newer one. Parts marked `data-live` are kept up to date.

import { all, pause } from "./dom.mjs";
import { accept } from "./notices.mjs";
import { request } from "./requests.mjs";
import { localiseTimes, updateRelativeTimes } from "./times.mjs";

const EAGER_WAIT_MS = 300;
const USUAL_WAIT_MS = 3000;
/** A network that drops packets would otherwise leave the list frozen for minutes, with no notice. */
const TIMEOUT_MS = 15_000;

/**
 * What the server last wrote for each region, before its times were localised.
 * @type {WeakMap<Element, string>}
 */
const written = new WeakMap();

/** Counts the calls of `keepLive`, each of which ends the one before. */
let latest = 0;

/**
 * The elements themselves stay, so that a screen reader hears of a change in a status.
 * @param {Document} page
 * @param {string[]} ids
 */
export function fillRegions(page, ids) {
  for (const id of ids) {
    const [region, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (!region || !fresh || written.get(region) === fresh.outerHTML) continue;
    written.set(region, fresh.outerHTML);

    const folds = all("details[id]", HTMLDetailsElement, region);
    const focused = focusable(region).indexOf(/** @type {HTMLElement} */ (document.activeElement));
    const focusedId = document.activeElement?.id;
    region.replaceChildren(...fresh.childNodes);
    if (fresh.dataset.live === undefined) delete region.dataset.live;
    else region.dataset.live = fresh.dataset.live;

    for (const fold of folds) document.getElementById(fold.id)?.toggleAttribute("open", fold.open);
    const successor = (focusedId && document.getElementById(focusedId)) || focusable(region)[focused];
    if (focused >= 0) successor?.focus({ preventScroll: true });
    localiseTimes(region);
  }
}

/** @param {Element} region */
function focusable(region) {
  return all("a, button, summary, pre", HTMLElement, region);
}

/** Comes before anything changes a page that has just arrived. */
export function rememberRegions() {
  for (const region of all("[data-live]", HTMLElement)) written.set(region, region.outerHTML);
}

/** @param {boolean} isEager Something was just sent, and tends to be answered at once. */
export async function keepLive(isEager) {
  const turn = ++latest;
  const firstWait = isEager ? EAGER_WAIT_MS : USUAL_WAIT_MS;
  for (let wait = firstWait; ; wait = Math.min(2 * wait, USUAL_WAIT_MS)) {
    await pause(wait);
    if (turn !== latest) return;
    const regions = all("[data-live]", HTMLElement);
    if (regions.length === 0) return;
    if (document.hidden || document.querySelector("#live:not(:checked)")) continue;

    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const answer = await request(regions[0].dataset.live || location.href, { signal });
    if (turn !== latest) return;
    if (!accept(answer)) {
      // Any other failure may pass by itself.
      if (answer.status === 401) return;
      continue;
    }
    const selection = getSelection();
    const isSelected = (/** @type {Node} */ region) =>
      selection?.type === "Range" && selection.containsNode(region, true);
    const ids = regions.filter((region) => !isSelected(region)).map((region) => region.id);
    fillRegions(answer.page, ids);
    updateRelativeTimes(document);
  }
}
