// Helpers that create and update DOM nodes. They insert strings as text and never as HTML, which prevents XSS.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 */
export function createNode(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Sets an element's text. Unchanged text is not written again, so that a screen reader does not repeat it. An element
 * with empty text is hidden, unless it is an ARIA live region. A live region must stay visible, because a screen reader
 * announces changes only in a region that was already on the page.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text && element.role !== "alert" && element.role !== "status";
}
