// Lets a page that has outlived its session go on, once its reader has a new one.

import { all } from "./dom.mjs";
import { navigate } from "./navigation.mjs";
import { accept, endInterruption, isInterrupted } from "./notices.mjs";
import { keepLive } from "./regions.mjs";
import { redeem, requestHome } from "./requests.mjs";
import { record } from "./token.mjs";

/**
 * Goes on if the other page is the same user's, which its forms' token tells.
 * @param {Document} page
 */
function resumeWith(page) {
  const [ours, theirs] = [document, page].map((each) => all("[name=csrf]", HTMLInputElement, each)[0]?.value);
  if (!ours || ours !== theirs) return false;
  endInterruption();
  keepLive(true);
  return true;
}

/** In a tab of its own, the new session is a cookie that another tab has got. */
export async function lookForSession() {
  if (isInterrupted()) resumeWith((await requestHome()).page);
}

/**
 * In a frame, the platform's page sends a new link.
 * @param {MessageEvent} event
 */
export async function renewSession({ source, data }) {
  if (source !== parent || data?.type !== "pombo:renew") return;
  const link = new URL(data.link);
  if (!link.href.startsWith(`${location.origin}${document.documentElement.dataset.base}/enter/`)) {
    throw new Error("pombo:renew needs a link to this portal");
  }
  const answer = await redeem(link.href);
  if (answer.status !== 200) accept({ ...answer, isDrawn: false });
  else if (resumeWith(answer.page)) record("replace", location.href);
  else navigate(Promise.resolve(answer), "replace");
}
