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
 * Sets an element's text. If the text has not changed, it is not written again, so that a screen reader does not repeat
 * it.
 *
 * If the text is empty, the element is hidden. The exception is an element with the ARIA role "alert" or "status". A
 * screen reader announces new text in such an element only if the element was already visible.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text && element.role !== "alert" && element.role !== "status";
}
