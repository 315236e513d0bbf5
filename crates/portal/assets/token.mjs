// The session's token in a frame, where a browser may refuse cookies and storage.
//
// The token lives in memory, and outlasts only a reload of the frame. On Back, a browser restores a frame's address
// and history state into a host page that may by now be someone else's. The frame's name is not restored, but can be
// read by whatever the frame shows next. So each of the two holds a half, which is of no use alone.

const NAME_PREFIX = "pombo-";
const NAMED_LENGTH = 32;

export const isFramed = window.self !== window.top;

/** @type {string | undefined} */
export let token;

/** @param {string | undefined} opened */
export function setToken(opened) {
  token = opened;
  // A name that the host page gave may be the target of its links.
  if (window.name && !window.name.startsWith(NAME_PREFIX)) return;
  window.name = token ? NAME_PREFIX + token.slice(-NAMED_LENGTH) : "";
}

export function restoreToken() {
  const [arrival] = performance.getEntriesByType("navigation");
  const isReload = arrival instanceof PerformanceNavigationTiming && arrival.type === "reload";
  const half = history.state?.half;
  const isWhole = isReload && half && window.name.startsWith(NAME_PREFIX);
  setToken(isWhole ? half + window.name.slice(NAME_PREFIX.length) : undefined);
}

/**
 * @param {"push" | "replace"} how
 * @param {string} url
 */
export function record(how, url) {
  history[`${how}State`]({ half: token?.slice(0, -NAMED_LENGTH) }, "", url);
}
