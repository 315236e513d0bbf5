// Saves a file from within a frame, where a plain link would not carry the session's token.

import { accept } from "./notices.mjs";
import { request } from "./requests.mjs";

/** A browser reads the file's address some time after the click. */
const KEEP_FILE_MS = 60_000;

/** @param {HTMLAnchorElement} link */
export async function download(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  const answer = await request(link.href);
  link.ariaBusy = null;
  if (!answer.file) {
    accept(answer);
    return;
  }
  const href = URL.createObjectURL(answer.file);
  Object.assign(document.createElement("a"), { href, download: link.pathname.split("/").pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
}
