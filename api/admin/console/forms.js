// Forms and dialogs. A form keeps the user's input after any error.

import { codeOf } from "./api.js";
import { el, updateChildren } from "./dom.js";
import { ValidationError, readFields } from "./fields.js";
import { LABELS, formatErrorMessage } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Field, Value } from "./fields.js" */

const OPENING_MS = 700;
const REFRESH_MS = 1000;

/** @type {Record<string, Value>} The value that a field has if the API leaves it out. For other fields, it is "". */
const EMPTY_VALUES = { pools: [], limits: [], metadata: {}, regular_price_minor: 0, shop: null };

/**
 * If the error message starts with the name of a field, this function shows the message beside that field and returns
 * true.
 * @param {string} message
 * @param {Field[]} fields
 */
export function showErrorAtField(message, fields) {
  const [subject] = message.split(/[ :[.]/);
  const field = fields.find(({ name }) => name === subject);
  field?.setError(formatErrorMessage(message));
  return Boolean(field);
}

/**
 * Creates a form. While a submission is in progress, the form ignores further submissions.
 * @param {object} parts
 * @param {Child[]} parts.children
 * @param {HTMLButtonElement[]} parts.buttons
 * @param {() => Promise<unknown>} parts.submit
 * @param {(message: string) => boolean} parts.showFieldError Shows an error beside the invalid field.
 *   Returns false if the message is not about a field.
 */
export function form({ children, buttons, submit, showFieldError }) {
  const errorMessage = el("p", { role: "alert", className: "bad" });
  const footer = el("div", { className: "buttons" }, ...buttons);
  const element = el("form", { className: "stack", noValidate: true }, ...children, errorMessage, footer);
  /** @param {boolean} busy */
  function setBusy(busy) {
    element.ariaBusy = String(busy);
    for (const button of buttons) button.ariaDisabled = String(busy);
  }
  element.addEventListener("input", () => updateChildren(errorMessage));
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    setBusy(true);
    updateChildren(errorMessage);
    try {
      await submit();
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      if (!(error instanceof ValidationError) && !showFieldError(message)) {
        updateChildren(errorMessage, formatErrorMessage(message));
      }
      const firstInvalid = element.querySelector("[aria-invalid=true]");
      if (errorMessage.textContent) errorMessage.scrollIntoView({ block: "center" });
      else if (firstInvalid?.matches("[type=hidden]")) firstInvalid.parentElement?.scrollIntoView({ block: "center" });
      else if (firstInvalid instanceof HTMLElement) firstInvalid.focus();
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
 * @param {Child[] | (() => Child[])} [question.text] Paragraphs that explain what the action will do. If they depend on
 *   data that can change, pass a function. The dialog calls the function every second, and after any input.
 * @param {() => Promise<unknown>} [question.refresh] Reloads the data for the text.
 * @param {Field[]} [question.fields]
 * @param {string} question.confirm The label of the confirm button.
 * @param {boolean} [question.irreversible] Whether to warn that the action cannot be undone.
 * @param {(values: Record<string, Value>) => Promise<unknown>} question.submit
 * @returns {Promise<boolean>} Resolves when the dialog closes. The value is true if the action was carried out.
 */
export function openDialog({ title, text = [], refresh, fields = [], confirm, irreversible = false, submit }) {
  const yes = el("button", { name: "yes", className: irreversible ? "primary danger" : "primary" }, confirm);
  // If the dialog has no fields, the button "Go back" gets the keyboard focus. A user may open the dialog with Enter
  // and accidentally press Enter again. The second key press then closes the dialog instead of confirming the action.
  const no = el("button", { name: "no", type: "button", autofocus: fields.length === 0 }, "Go back");
  const paragraphs = el("div", { className: "stack" });
  function showText() {
    const parts = [...(typeof text === "function" ? text() : text), irreversible ? "This cannot be undone." : ""];
    const error = content.querySelector(":scope > [role=alert]")?.textContent;
    updateChildren(paragraphs, ...parts.filter((part) => part && part !== error).map((part) => el("p", {}, part)));
  }
  async function keepTextFresh() {
    while (dialog.open) {
      showText();
      await new Promise((resume) => setTimeout(resume, REFRESH_MS));
      await refresh?.().catch(() => {}); // The page behind the dialog shows the error.
    }
  }
  const grid = el("div", { className: fields.length > 4 ? "fields" : "stack" }, ...fields.map((field) => field.node));
  let done = false;
  const content = form({
    children: [el("h2", {}, title), paragraphs, grid],
    buttons: [yes, no],
    showFieldError: (message) => showErrorAtField(message, fields),
    submit: async () => {
      await submit(readFields(fields)).finally(showText);
      done = true;
      dialog.close();
    },
  });
  // The second click of a double click may land on one of the dialog's buttons. So the style sheet makes the buttons
  // ignore the mouse and the finger while the dialog has the class "opening".
  const dialog = el("dialog", { ariaLabel: title, className: "opening" }, content);
  setTimeout(() => dialog.classList.remove("opening"), OPENING_MS);
  no.onclick = () => content.ariaBusy === "true" || dialog.close();
  dialog.onkeydown = (event) => event.key !== "Escape" || content.ariaBusy !== "true";
  document.body.append(dialog);
  content.addEventListener("input", showText);
  dialog.showModal();
  keepTextFresh();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(done);
    };
  });
}

/**
 * If there are warnings, this function shows them in a dialog. It throws unless the user chooses to go on.
 * @param {string[]} warnings
 * @param {string} confirm The label of the confirm button.
 */
export async function confirmWarnings(warnings, confirm) {
  if (warnings.length === 0) return;
  const isConfirmed = await openDialog({ title: "Are you sure?", text: warnings, confirm, submit: async () => {} });
  if (!isConfirmed) throw new ValidationError();
}

/**
 * Opens a dialog that edits an object, and saves only the fields that the user changed. The server refuses the edit if
 * someone else has changed one of the same fields. The dialog then shows the other value, and the user must save again.
 * @template {object} T
 * @param {object} edit
 * @param {string} edit.title
 * @param {Child[]} edit.text
 * @param {Field[]} edit.fields
 * @param {T} edit.original The version of the object that the fields show when the dialog opens.
 * @param {() => Promise<T>} edit.load Fetches the current version of the object.
 * @param {(name: string, value: Value) => string} edit.formatValue Formats a field's value for the warning.
 * @param {(changes: Record<string, Value>) => string[]} [edit.warningsFor]
 * @param {(body: object) => Promise<unknown>} edit.save
 */
export function openEditDialog({ title, text, fields, original, load, formatValue, warningsFor, save }) {
  /**
   * The API leaves out a field that is empty.
   * @param {T} object
   * @param {string} name
   * @returns {Value}
   */
  const valueOf = (object, name) =>
    /** @type {Value} */ (Reflect.get(object, name)) ?? (name in EMPTY_VALUES ? EMPTY_VALUES[name] : "");
  /** The value of each field that the user has last been shown. */
  const seen = new Map(fields.map(({ name }) => [name, valueOf(original, name)]));
  /** @type {Set<Field>} */
  const sent = new Set();
  let current = original;

  /**
   * @param {string} name
   * @param {Value} value
   */
  function differs(name, value) {
    return JSON.stringify(valueOf(current, name)) !== JSON.stringify(value);
  }

  /** @param {Field[]} changed */
  async function saveIfUnchanged(changed) {
    const changes = readFields(changed);
    try {
      await save({ ...changes, expect: Object.fromEntries(changed.map(({ name }) => [name, seen.get(name)])) });
    } catch (error) {
      if (codeOf(error) !== "changed_since") throw error;
      current = await load();
      // A field may already have the user's value, for example if the response to an earlier attempt was lost.
      const unsaved = changed.filter(({ name }) => differs(name, changes[name]));
      const conflicts = unsaved.filter(({ name }) => differs(name, seen.get(name)));
      for (const field of conflicts) {
        seen.set(field.name, valueOf(current, field.name));
        const theirValue = formatValue(field.name, seen.get(field.name));
        field.setError(`Someone has just changed this to ${theirValue}. Save again to overwrite their change.`);
      }
      if (conflicts.length > 0) throw new ValidationError();
      if (unsaved.length === changed.length) throw new Error("Someone else is editing too. Please save again.");
      await saveIfUnchanged(unsaved);
    }
  }

  async function submit() {
    // A field that was sent before is sent again, even if the user has typed its original value back in. The saved value
    // may differ from that original value by now.
    const changed = fields.filter((field) => field.isChanged || sent.has(field));
    await confirmWarnings(warningsFor?.(readFields(changed)) ?? [], "Save anyway");
    for (const field of changed) sent.add(field);
    await saveIfUnchanged(changed);
  }

  function textWithOtherChanges() {
    const others = fields.filter(({ name }) => differs(name, valueOf(original, name)));
    const list = others.map(({ name }) => `${LABELS[name]} is now ${formatValue(name, valueOf(current, name))}`);
    const warning = el("span", { className: "warning" }, `Changed since you opened this form: ${list.join("; ")}.`);
    return [...text, others.length > 0 ? warning : ""];
  }
  const refresh = async () => (current = await load());
  return openDialog({ title, text: textWithOtherChanges, refresh, fields, confirm: "Save", submit });
}
