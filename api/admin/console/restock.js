// @ts-check
// The dialog that changes an item's or a pool's stock.

import { call, path } from "./api.js";
import { update } from "./dom.js";

/**
 * Asks for a change of stock, and makes it. One key serves for as long as the
 * dialog is open, so a second click after a lost answer cannot make it twice.
 * @param {string} slug
 * @param {"items" | "pools"} kind
 * @param {string} name
 * @returns {Promise<unknown>} Once the dialog has closed.
 */
export function restock(slug, kind, name) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const form = /** @type {HTMLFormElement} */ (dialog.firstElementChild);
  const title = /** @type {Element} */ (form.querySelector("h2"));
  const errorLine = /** @type {Element} */ (form.querySelector("[role=alert]"));
  const cancelButton = form.elements.namedItem("close");
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");

  form.reset();
  update(title, `Restock ${name}`);
  errorLine.replaceChildren();

  form.onclick = (event) => {
    if (event.target === cancelButton) dialog.close();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = new FormData(form);
    const change = { delta: Number(fields.get("delta")), note: fields.get("note") };
    try {
      await call(path("sales", slug, kind, name, "stock"), "POST", change, { "Idempotency-Key": key });
      dialog.close();
    } catch (error) {
      update(errorLine, /** @type {Error} */ (error).message);
    }
  };

  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = resolve;
  });
}
