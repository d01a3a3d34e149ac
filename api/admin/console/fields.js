// Form fields. Each field validates what the user typed, and converts it to the value that the API expects.

import { el, updateChildren } from "./dom.js";
import { LABELS } from "./format.js";

/** @import { Currency, Schemas } from "./api.js" */

/** @typedef {string | number | boolean | string[] | Record<string, string> | Setting | null | undefined} Value */
/** @typedef {Schemas["Limit"][] | Schemas["Shop"]} Setting */
/** @typedef {{label?: string, hint?: string, optional?: boolean}} Options */

let nextFieldId = 0;

export class Field {
  #error = el("small", { className: "bad" });
  #warning = el("small", { className: "warning", role: "status" });
  #parse;
  #initial;

  /**
   * @param {string} name The field's name in the API.
   * @param {HTMLInputElement | HTMLTextAreaElement} input
   * @param {(text: string) => Value} parse Converts the typed text. It throws an error if the text is invalid.
   * @param {Options} options
   */
  constructor(name, input, parse, { label = LABELS[name], hint = "", optional = false }) {
    this.name = name;
    this.input = input;
    this.optional = optional;
    this.#parse = parse;
    this.#initial = this.#rawValue();

    const notes = el(
      "div",
      { id: `notes-${nextFieldId++}` },
      el("div", {}, this.#error),
      el("div", {}, this.#warning),
      el("small", { className: "muted" }, hint),
    );
    input.name = name;
    input.setAttribute("aria-describedby", notes.id);
    input.addEventListener("input", () => this.setError(""));
    const parts = input.type === "checkbox" ? [input, label] : [label, input];
    this.node = el("div", { className: "field" }, el("label", {}, ...parts), notes);
  }

  #rawValue() {
    const { input } = this;
    return input instanceof HTMLInputElement && input.type === "checkbox" ? String(input.checked) : input.value;
  }

  get isChanged() {
    return this.#rawValue() !== this.#initial;
  }

  /** Returns the field's value. If the input is invalid, this throws an error with a message for the user. */
  read() {
    if (this.input.validity.badInput) throw new Error("This value is incomplete.");
    if (this.#rawValue().trim() === "" && !this.optional) throw new Error("This field is required.");
    return this.#parse(this.#rawValue());
  }

  /** Returns the field's value, or undefined if the input is invalid. */
  peek() {
    try {
      return this.read();
    } catch {
      return undefined;
    }
  }

  /** @param {string} message A warning does not stop the user from saving. An empty string clears the warning. */
  setWarning(message) {
    updateChildren(this.#warning, ...(message ? [message] : []));
  }

  /** @param {string} message The error to show beside the field. An empty string clears the error. */
  setError(message) {
    updateChildren(this.#error, ...(message ? [message] : []));
    this.input.ariaInvalid = message ? "true" : null;
  }
}

/** Thrown when a form has invalid input. It needs no message, because the invalid fields already show their errors. */
export class ValidationError extends Error {}

/**
 * Returns the values of the fields, keyed by field name. If some fields are invalid, this function shows an error
 * beside each invalid field, and then throws.
 * @param {Field[]} fields
 */
export function readFields(fields) {
  /** @type {Record<string, Value>} */
  const values = {};
  let allValid = true;
  for (const field of fields) {
    try {
      field.setError("");
      values[field.name] = field.read();
      field.setError("");
    } catch (error) {
      field.setError(/** @type {Error} */ (error).message);
      allValid = false;
    }
  }
  if (!allValid) throw new ValidationError();
  return values;
}

/**
 * @param {string} name
 * @param {string | undefined} value
 * @param {Options} options
 */
export function textField(name, value, options = {}) {
  const input = el("input", { value: value ?? "", autocomplete: "off" });
  return new Field(name, input, (text) => (text === value ? text : text.trim()), options);
}

/**
 * Creates an optional field for a text with several lines.
 * @param {string} name
 * @param {string | undefined} value
 * @param {Options} options
 */
export function longTextField(name, value, options) {
  const input = el("textarea", { rows: 3, value: value ?? "" });
  return new Field(name, input, (text) => text.trim(), { optional: true, ...options });
}

/**
 * Creates a field for the metadata of a sale or an item. Each line has the form "key = value".
 * @param {Record<string, string>} metadata
 */
export function metadataField(metadata = {}) {
  const lines = Object.entries(metadata).map(([key, text]) => `${key} = ${text}`);
  const input = el("textarea", { rows: 2, value: lines.join("\n") });
  const initial = input.value;
  /** @param {string} text */
  function parse(text) {
    if (text === initial) return metadata;
    const entries = text
      .split("\n")
      .filter((line) => line.trim())
      .map((line) => {
        const [, key, value] = /^\s*([^=]*[^=\s])\s*=(.*)$/.exec(line) ?? [];
        if (!key) throw new Error("Write each line as a key, “=” and a value, such as seller = acme.");
        return [key, value.trim()];
      });
    if (new Map(/** @type {[string, string][]} */ (entries)).size < entries.length)
      throw new Error("A key is used twice.");
    return Object.fromEntries(entries);
  }
  const hint = "Buyers never see this. Example: seller = acme";
  return new Field("metadata", input, parse, { optional: true, hint });
}

/**
 * Creates a field for a list of strings. The user separates the strings with commas. In a multiline field, the user
 * separates the strings with line breaks.
 * @param {string} name
 * @param {string[] | undefined} value
 * @param {Options & {multiline?: boolean}} options
 */
export function listField(name, value, options) {
  const input = options.multiline ? el("textarea", { rows: 3 }) : el("input");
  const initial = (value ?? []).join(options.multiline ? "\n" : ", ");
  input.value = initial;
  /** @param {string} text */
  function parse(text) {
    if (text === initial) return value ?? [];
    const names = text.split(options.multiline ? /[\n\t]/ : ",");
    return names.map((part) => part.trim()).filter(Boolean);
  }
  return new Field(name, input, parse, { optional: true, ...options });
}

/**
 * @param {string} name
 * @param {boolean | undefined} value
 * @param {Options} options
 */
export function checkboxField(name, value, options = {}) {
  const input = el("input", { type: "checkbox", checked: Boolean(value) });
  return new Field(name, input, (text) => text === "true", options);
}

/**
 * Creates a field for a whole number. If the field is optional and left empty, its value is 0.
 * @param {string} name
 * @param {number | undefined} value
 * @param {Options & {signed?: boolean}} options
 */
export function integerField(name, value, options = {}) {
  const shown = value === undefined || (options.optional && value === 0) ? "" : String(value);
  const input = el("input", { value: shown, inputMode: options.signed ? "text" : "numeric", autocomplete: "off" });
  /** @param {string} text */
  function parse(text) {
    const pattern = options.signed ? /^[-+]?\d{1,10}$/ : /^\d{0,10}$/;
    const example = options.signed ? "50 or -5" : "50";
    if (!pattern.test(text.trim())) throw new Error(`Enter a whole number, such as ${example}.`);
    return Number(text);
  }
  return new Field(name, input, parse, options);
}

/**
 * @param {string} name
 * @param {number} seconds
 * @param {Options} options
 */
export function minutesField(name, seconds, options) {
  const input = el("input", { value: String(Number((seconds / 60).toFixed(2))), inputMode: "decimal" });
  /** @param {string} text */
  function parse(text) {
    if (!/^\d{1,6}([.,]\d{1,2})?$/.test(text.trim())) throw new Error("Enter a number of minutes, such as 10.");
    return Math.round(60 * Number(text.replace(",", ".")));
  }
  return new Field(name, input, parse, options);
}

/**
 * Creates a field for an amount of money. The field converts the text to minor units (such as cents), so "12.50"
 * becomes 1250. The conversion uses string operations, because floating-point multiplication could cause a rounding
 * error.
 * @param {string} name
 * @param {number | undefined} minor
 * @param {() => Currency} currency
 * @param {Options} options If the field is optional and left empty, its value is 0.
 */
export function moneyField(name, minor, currency, options = {}) {
  const { currency_decimals: initial } = currency();
  const value = minor === undefined ? "" : (minor / 10 ** initial).toFixed(initial);
  /** @param {string} text */
  function parse(text) {
    if (text.trim() === "") return 0;
    const { currency: code, currency_decimals: decimals } = currency();
    const [, whole, separator, fraction = ""] = /^(\d{1,12})(?:([.,])(\d+))?$/.exec(text.trim()) ?? [];
    const mayBeThousands = separator === "," && fraction.length === 3;
    if (!whole || fraction.length > decimals || mayBeThousands) {
      throw new Error(`Enter an amount in ${code} such as ${(1299).toFixed(decimals)}, with no thousands separator.`);
    }
    return Number(whole + fraction.padEnd(decimals, "0"));
  }
  return new Field(name, el("input", { value, inputMode: "decimal", autocomplete: "off" }), parse, options);
}

/**
 * Formats a time for a datetime-local input, in the browser's time zone.
 * @param {Date} time
 */
export function toLocalInputValue(time) {
  const shifted = new Date(time.getTime() - 60000 * time.getTimezoneOffset());
  return shifted.toISOString().slice(0, 19).replace(/:00$/, "");
}

/**
 * Creates a field for a date and time. If the field is optional and left empty, its value is "".
 * @param {string} name
 * @param {string | undefined} value
 * @param {Options} options
 */
export function timeField(name, value, options = {}) {
  const input = el("input", { type: "datetime-local", value: value ? toLocalInputValue(new Date(value)) : "" });
  /** @param {string} text */
  function parse(text) {
    if (text === "") return "";
    const time = new Date(text);
    if (Number.isNaN(time.getTime())) throw new Error("This is not a valid date and time.");
    if (!toLocalInputValue(time).startsWith(text.slice(0, 16))) {
      throw new Error("This time does not exist, because daylight saving time skips this hour.");
    }
    return time.toISOString();
  }
  const zone = `Time zone: ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  return new Field(name, input, parse, { ...options, hint: `${options.hint ?? ""} ${zone}`.trim() });
}

export function noteField() {
  return textField("note", "", { label: "Note for the log", optional: true });
}
