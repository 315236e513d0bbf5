// Fetches pages. In a frame, the session's token takes the place of the cookie.

import { say } from "./dom.mjs";
import { isFramed, setToken, token } from "./token.mjs";

/** @typedef {{page: Document, url: string, ok: boolean, status: number}} Answer */

/** The platform's page can answer this with a new link. It says nothing that any origin may not know. */
function reportEnd() {
  if (isFramed) parent.postMessage({ type: "pombo:session-ended" }, "*");
}

/**
 * @param {string} url
 * @param {URLSearchParams} [body] Makes it a POST.
 * @returns {Promise<Answer>}
 */
export async function request(url, body) {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    body,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    credentials: isFramed ? "omit" : "same-origin",
  });
  const opened = response.headers.get("Pombo-Session");
  if (opened) {
    setToken(opened);
    return request(document.documentElement.dataset.base ?? "");
  }
  if (response.status === 401 || !(response.ok || token)) reportEnd();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, url: response.url, ok: response.ok, status: response.status };
}

/**
 * The same for what the reader asked for, who is told if there is no answer.
 * @param {string} url
 * @param {URLSearchParams} [body]
 */
export async function ask(url, body) {
  try {
    return await request(url, body);
  } catch (error) {
    say("offline");
    throw error;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {string} action
 */
export function submit(form, action = form.action) {
  const fields = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  if ("opensSession" in form.dataset) fields.set("framed", "yes");
  return form.method === "post" ? ask(action, fields) : ask(new URL(`?${fields}`, action).href);
}
