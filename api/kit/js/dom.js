// Helpers that create and update DOM nodes. To prevent XSS, the helpers insert strings as text and never as HTML.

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
 * Sets an element's text. Unchanged text is not written again, so that a screen reader does not repeat the text.
 *
 * If the text is empty, the element is hidden. The exception is an element with the ARIA role "alert" or "status". A
 * screen reader announces new text in such an element only if the element was already visible.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text && !element.matches("[role=alert], [role=status]");
}

/**
 * Gives an element the listed children. A child that is already in the right position is not moved, so that the child
 * keeps the keyboard focus.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const old of [...parent.children]) if (!wanted.has(/** @type {HTMLElement} */ (old))) old.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  parent.hidden = children.length === 0;
}

/**
 * Creates a picture that stays hidden until it has an address, and that hides again if it cannot be loaded. The picture
 * has no text for screen readers, because a title or a name is always next to it.
 * @param {string} part
 */
export function createPicture(part) {
  const picture = createNode("img", { part, alt: "", hidden: "", loading: "lazy", referrerpolicy: "no-referrer" });
  picture.onerror = () => (picture.hidden = true);
  return picture;
}

/**
 * @param {HTMLImageElement} picture
 * @param {string} address
 */
export function setPicture(picture, address = "") {
  if ((picture.getAttribute("src") ?? "") === address) return;
  picture.hidden = !address;
  if (address) picture.src = address;
  else picture.removeAttribute("src");
}
