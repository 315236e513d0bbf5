// Fetches pages. In a frame, the session's token takes the place of the cookie.

import { isFramed, setToken, token } from "./token.mjs";

/**
 * @typedef {object} Answer
 * @property {Document} page
 * @property {string} url
 * @property {number} status 0 if the server could not be reached.
 * @property {boolean} isDrawn It is the page that was asked for, perhaps with a mistake marked, and no page of a problem.
 * @property {Blob} [file] What came in place of a page.
 */

/** The platform's page can answer this with a new link. It says nothing that any origin may not know. */
function reportEnd() {
  if (isFramed) parent.postMessage({ type: "pombo:session-ended" }, "*");
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Answer>}
 */
export async function request(url, options) {
  let response;
  let html;
  try {
    response = await fetch(url, {
      ...options,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      credentials: isFramed ? "omit" : "same-origin",
    });
    if (response.headers.has("Content-Disposition")) {
      return {
        page: new Document(),
        url,
        status: response.status,
        isDrawn: false,
        file: await response.blob(),
      };
    }
    html = await response.text();
  } catch {
    return { page: new Document(), url, status: 0, isDrawn: false };
  }
  const opened = response.headers.get("Pombo-Session");
  if (opened) {
    setToken(opened);
    return requestHome();
  }
  if (response.status === 401 || !(response.ok || token)) reportEnd();
  const page = new DOMParser().parseFromString(html, "text/html");
  const isDrawn = page.querySelector("#main:not([data-problem])") !== null;
  return { page, url: response.url, status: response.status, isDrawn };
}

export function requestHome() {
  return request(document.documentElement.dataset.base ?? "");
}

/**
 * Exchanges a link for a frame's session, and gives its first page.
 * @param {string} link
 */
export function redeem(link) {
  return request(link, { method: "POST", body: new URLSearchParams({ framed: "yes" }) });
}

/**
 * @param {HTMLFormElement} form
 * @param {string} action
 */
export function submit(form, action = form.action) {
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if ("opensSession" in form.dataset) body.set("framed", "yes");
  // A field named `method` hides the form's own property.
  if (form.getAttribute("method") === "post") return request(action, { method: "POST", body });
  return request(new URL(`?${body}`, action).href);
}
