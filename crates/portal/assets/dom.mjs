// What the other scripts share: typed ways to find and hear elements.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} root
 * @returns {T[]}
 */
export function all(selector, type, root = document) {
  return [...root.querySelectorAll(selector)].flatMap((element) =>
    element instanceof type ? [element] : [],
  );
}

/**
 * Listens on the document, so that it also hears the elements that are swapped in later.
 * @template {keyof HTMLElementEventMap} Name
 * @template {Element} T
 * @param {Name} name
 * @param {string} selector
 * @param {new () => T} type
 * @param {(element: T, event: HTMLElementEventMap[Name]) => unknown} handle
 */
export function on(name, selector, type, handle) {
  document.documentElement.addEventListener(name, (event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof type) handle(element, event);
  });
}

/** @param {number} milliseconds */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
