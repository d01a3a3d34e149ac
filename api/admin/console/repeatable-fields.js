// A part of a form in which the user can add and remove groups of fields, such as one group for each item of a sale.

import { el } from "./dom.js";

/** @import { Field } from "./fields.js" */

/** @template T */
export class RepeatableFields {
  /** @type {{fields: Field[], node: HTMLElement}[]} */
  #groups = [];
  #list = el("div", { className: "stack" });
  #fieldsFor;

  /**
   * @param {string} noun
   * @param {(value: Partial<T>) => Field[]} fieldsFor
   */
  constructor(noun, fieldsFor) {
    this.#fieldsFor = fieldsFor;
    const addButton = el("button", { type: "button", name: `add-${noun}` }, `Add ${noun}`);
    addButton.onclick = () => this.add({})[0].input.focus();
    this.node = el("div", { className: "stack", id: `${noun}s` }, this.#list, el("div", {}, addButton));
  }

  /** @param {Partial<T>} value */
  add(value) {
    const fields = this.#fieldsFor(value);
    const remove = el("button", { type: "button" }, "Remove");
    const node = el("div", { className: "fields field-group" }, ...fields.map((field) => field.node), remove);
    remove.onclick = () => {
      this.#groups = this.#groups.filter((group) => group.node !== node);
      node.remove();
    };
    this.#groups.push({ fields, node });
    this.#list.append(node);
    return fields;
  }

  /** Returns the fields of each group, and skips the groups that are completely empty. */
  filled() {
    return this.#groups.map(({ fields }) => fields).filter((fields) => fields.some(({ input }) => input.value.trim()));
  }
}
