// A part of a form in which the user can add and remove groups of fields, such as one group for each item of a sale.

import { el } from "./dom.js";

/** @import { Field } from "./fields.js" */

/** @template T */
export class Entries {
  /** @type {{fields: Field[], node: HTMLElement}[]} */
  #entries = [];
  #list = el("div", { className: "stack" });
  #fieldsFor;

  /**
   * @param {string} noun
   * @param {(value: Partial<T>) => Field[]} fieldsFor
   */
  constructor(noun, fieldsFor) {
    this.#fieldsFor = fieldsFor;
    const more = el("button", { type: "button", name: `add-${noun}` }, `Add ${noun}`);
    more.onclick = () => this.add({})[0].input.focus();
    this.node = el("div", { className: "stack", id: `${noun}s` }, this.#list, el("div", {}, more));
  }

  /** @param {Partial<T>} value */
  add(value) {
    const fields = this.#fieldsFor(value);
    const remove = el("button", { type: "button" }, "Remove");
    const node = el("div", { className: "fields entry" }, ...fields.map((field) => field.node), remove);
    remove.onclick = () => {
      this.#entries = this.#entries.filter((entry) => entry.node !== node);
      node.remove();
    };
    this.#entries.push({ fields, node });
    this.#list.append(node);
    return fields;
  }

  /** Returns the fields of each group, and skips the groups that are completely empty. */
  filled() {
    return this.#entries.map(({ fields }) => fields).filter((fields) => fields.some(({ input }) => input.value.trim()));
  }
}
