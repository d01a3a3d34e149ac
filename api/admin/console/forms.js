// @ts-check
// Forms and dialogs. What was typed stays, whatever goes wrong.

import { el, update } from "./dom.js";
import { FieldsWrong, readAll } from "./fields.js";
import { plainly } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Field, Value } from "./fields.js" */

/**
 * Shows a refusal beside the field that it begins with, and returns whether there is one.
 * @param {string} message
 * @param {Field[]} fields
 */
export function blame(message, fields) {
  const [subject] = message.split(/[ :[.]/);
  const field = fields.find(({ name }) => name === subject);
  field?.fail(plainly(message));
  return Boolean(field);
}

/**
 * Makes a form that is sent once at a time.
 * @param {object} parts
 * @param {Child[]} parts.children
 * @param {HTMLButtonElement[]} parts.buttons
 * @param {() => Promise<unknown>} parts.submit
 * @param {(message: string) => boolean} parts.place Shows a refusal beside its field, if it can.
 */
export function form({ children, buttons, submit, place }) {
  const errorLine = el("p", { role: "alert", className: "bad" });
  const footer = el("div", { className: "buttons" }, ...buttons);
  const element = el("form", { className: "stack", noValidate: true }, ...children, errorLine, footer);
  /** @param {boolean} busy */
  function setBusy(busy) {
    element.ariaBusy = String(busy);
    for (const button of buttons) button.ariaDisabled = String(busy);
  }
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    setBusy(true);
    update(errorLine);
    try {
      await submit();
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      if (!(error instanceof FieldsWrong) && !place(message)) update(errorLine, plainly(message));
      const wrong = element.querySelector("[aria-invalid=true]");
      if (wrong instanceof HTMLElement) wrong.focus();
    }
    setBusy(false);
  };
  return element;
}

/**
 * Asks in a dialog of its own, which cannot be closed while its request is on its way.
 * @param {object} question
 * @param {string} question.title
 * @param {Child[]} [question.text] What will happen.
 * @param {Field[]} [question.fields]
 * @param {string} question.confirm
 * @param {boolean} [question.final] It cannot be undone.
 * @param {(values: Record<string, Value>) => Promise<unknown>} question.submit
 * @returns {Promise<boolean>} Whether it was done, once the dialog has closed.
 */
export function ask({ title, text = [], fields = [], confirm, final = false, submit }) {
  const yes = el("button", { name: "yes", className: final ? "primary danger" : "primary" }, confirm);
  // With nothing to type, an Enter too many must not be a yes.
  const no = el("button", { name: "no", type: "button", autofocus: fields.length === 0 }, "Go back");
  const paragraphs = [...text, final ? "This cannot be undone." : ""].filter(Boolean).map((part) => el("p", {}, part));
  const grid = el("div", { className: fields.length > 4 ? "fields" : "stack" }, ...fields.map((field) => field.node));
  let done = false;
  const content = form({
    children: [el("h2", {}, title), ...paragraphs, grid],
    buttons: [yes, no],
    place: (message) => blame(message, fields),
    submit: async () => {
      await submit(readAll(fields));
      done = true;
      dialog.close();
    },
  });
  const dialog = el("dialog", { ariaLabel: title }, content);
  no.onclick = () => content.ariaBusy === "true" || dialog.close();
  dialog.onkeydown = (event) => event.key !== "Escape" || content.ariaBusy !== "true";
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(done);
    };
  });
}

/**
 * Asks for changes, and saves only the fields that were changed. If someone else has changed one of those
 * meanwhile, it says so first.
 * @template {object} T
 * @param {object} edit
 * @param {string} edit.title
 * @param {Child[]} edit.text
 * @param {Field[]} edit.fields
 * @param {T} edit.seen What the fields were filled from.
 * @param {() => Promise<T>} edit.load
 * @param {(name: string, value: Value) => string} edit.word
 * @param {(changes: Record<string, Value>) => Promise<unknown>} edit.save
 */
export function askToEdit({ title, text, fields, seen, load, word, save }) {
  async function submit() {
    const changed = fields.filter((field) => field.isChanged);
    const changes = readAll(changed);
    const before = seen;
    seen = await load();
    const overtaken = changed.filter(({ name }) => {
      const now = JSON.stringify(Reflect.get(seen, name));
      return now !== JSON.stringify(Reflect.get(before, name)) && now !== JSON.stringify(changes[name]);
    });
    for (const field of overtaken) {
      const theirs = word(field.name, /** @type {Value} */ (Reflect.get(seen, field.name)));
      field.fail(`Someone has just changed this to ${theirs}. Save again to replace that.`);
    }
    if (overtaken.length > 0) throw new FieldsWrong();
    await save(changes);
  }
  return ask({ title, text, fields, confirm: "Save", submit });
}
