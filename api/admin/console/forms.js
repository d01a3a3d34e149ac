// Forms and dialogs. A form keeps the user's input after any error.

import { el, update } from "./dom.js";
import { FieldsWrong, readAll } from "./fields.js";
import { plainly } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Field, Value } from "./fields.js" */

/**
 * If the error message starts with the name of a field, this shows the message beside that field and returns true.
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
 * Creates a form. While a submission is in progress, the form ignores further submissions.
 * @param {object} parts
 * @param {Child[]} parts.children
 * @param {HTMLButtonElement[]} parts.buttons
 * @param {() => Promise<unknown>} parts.submit
 * @param {(message: string) => boolean} parts.place Shows an error beside its field. Returns false if no field fits.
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
 * Opens a modal dialog that asks the user to confirm an action. The dialog cannot be closed while its request is in
 * progress.
 * @param {object} question
 * @param {string} question.title
 * @param {Child[]} [question.text] Paragraphs that explain what the action will do.
 * @param {Field[]} [question.fields]
 * @param {string} question.confirm The label of the confirm button.
 * @param {boolean} [question.final] Whether to warn that the action cannot be undone.
 * @param {(values: Record<string, Value>) => Promise<unknown>} question.submit
 * @returns {Promise<boolean>} Resolves when the dialog closes. The value is true if the action was carried out.
 */
export function ask({ title, text = [], fields = [], confirm, final = false, submit }) {
  const yes = el("button", { name: "yes", className: final ? "primary danger" : "primary" }, confirm);
  // A dialog without fields focuses "Go back", so that an accidental second press of Enter does not confirm the action.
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
 * Opens a dialog that edits an object, and saves only the fields that the user changed. If someone else has changed one
 * of the same fields in the meantime, the dialog shows a warning and the user must save again.
 * @template {object} T
 * @param {object} edit
 * @param {string} edit.title
 * @param {Child[]} edit.text
 * @param {Field[]} edit.fields
 * @param {T} edit.seen The object as it was when the fields were filled in.
 * @param {() => Promise<T>} edit.load Fetches the current version of the object.
 * @param {(name: string, value: Value) => string} edit.word Formats a field's value for the warning.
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
      field.fail(`Someone has just changed this to ${theirs}. Save again to overwrite their change.`);
    }
    if (overtaken.length > 0) throw new FieldsWrong();
    await save(changes);
  }
  return ask({ title, text, fields, confirm: "Save", submit });
}
