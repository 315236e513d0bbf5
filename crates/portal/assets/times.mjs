// Times in the reader's locale and time zone, which only the browser knows.

import { all } from "./dom.mjs";

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const STYLES = {
  full: { dateStyle: "medium", timeStyle: "medium" },
  short: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" },
  day: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" },
  date: { month: "numeric", day: "numeric" },
  minute: { timeStyle: "short" },
};

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

/** The page's language, as the session or else the browser refines it: `en-GB` for `en`. */
function locale() {
  const { lang, dataset } = document.documentElement;
  const tags = [dataset.locale?.replace("_", "-") ?? "", ...navigator.languages];
  const isRefinement = (/** @type {string} */ tag) =>
    /^[a-z]{2}-[a-z]{2}$/i.test(tag) && tag.startsWith(lang.slice(0, 2));
  return tags.find(isRefinement) ?? lang;
}

/** @param {Date} date */
function relative(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= 1.5 * size) ?? ["second", 1];
  return new Intl.RelativeTimeFormat(locale()).format(Math.round(seconds / size), unit);
}

/** @param {ParentNode} root */
export function updateRelativeTimes(root) {
  for (const time of all('time[data-style="relative"]', HTMLTimeElement, root)) {
    time.textContent = relative(new Date(time.dateTime));
  }
}

/** @param {ParentNode} root What the server has just written. */
export function localiseTimes(root) {
  const formats = Object.fromEntries(
    Object.entries(STYLES).map(([name, style]) => [name, new Intl.DateTimeFormat(locale(), style)]),
  );
  for (const time of all("time", HTMLTimeElement, root)) {
    time.title = time.dateTime;
    time.textContent = formats[time.dataset.style ?? ""]?.format(new Date(time.dateTime)) ?? "";
  }
  updateRelativeTimes(root);
  for (const title of all("title[data-at]", SVGTitleElement, root)) {
    title.prepend(`${formats.day.format(new Date(title.dataset.at ?? ""))}\n`);
  }
  for (const input of all("[data-instant]", HTMLInputElement, root)) {
    const date = new Date(input.dataset.instant ?? "");
    const minutes = Math.floor(date.getTime() / 60_000) - date.getTimezoneOffset();
    if (!Number.isNaN(minutes)) input.valueAsNumber = minutes * 60_000;
  }
  root.querySelector("[data-zone]")?.replaceChildren(formats.full.resolvedOptions().timeZone);
}

/**
 * @param {HTMLFormElement} form
 * @param {FormDataEvent} event
 */
export function sendInstants(form, { formData }) {
  for (const input of all("[data-instant]", HTMLInputElement, form)) {
    const instant = new Date(input.value).toJSON();
    if (instant) formData.set(input.name, instant);
  }
}
