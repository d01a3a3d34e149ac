// The form that creates a sale. The user can enter a completely new sale, or start with a copy of another sale.

import { apiPath, callApi, serverNow } from "./api.js";
import { el, muted, navigate, section } from "./dom.js";
import { ValidationError, checkboxField, readFields, textField, toLocalInputValue } from "./fields.js";
import { confirmWarnings, form, showErrorAtField } from "./forms.js";
import { ItemImport } from "./item-import.js";
import { RepeatableFields } from "./repeatable-fields.js";
import { linkTimes, settingsWarnings, watchBasketLimit } from "./sale-warnings.js";
import { itemFields, poolFields, settingsFields } from "./settings-fields.js";

/** @import { Currency, NewItem, Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

const HOUR_MS = 3600000;
const MAX_EDITABLE_ITEMS = 50;

/**
 * Returns the default start time, which is 24 hours from now, rounded up to a full hour. With this default, a sale does
 * not start immediately if the user forgets to set the start time.
 */
function defaultStart() {
  return HOUR_MS * (Math.ceil(serverNow().getTime() / HOUR_MS) + 24);
}

/** @returns {Schemas["NewSale"]} */
function blankSale() {
  return {
    slug: "",
    title: "",
    currency: "",
    starts_at: new Date(defaultStart()).toISOString(),
    ends_at: new Date(defaultStart() + 2 * HOUR_MS).toISOString(),
    limit_per_buyer: 1,
    payment_window_seconds: 600,
    payment_grace_seconds: 30,
    max_lines: 1,
    items: [],
  };
}

/**
 * @param {string} code
 * @returns {Promise<Currency>}
 */
async function fetchCurrency(code) {
  /** @type {Schemas["Currency"]} */
  const { decimals } = await callApi(apiPath("currencies", code));
  return { currency: code, currency_decimals: decimals };
}

/**
 * Returns a "Paused" checkbox for a paused item, and an empty list for any other item. When the user copies a sale,
 * paused items stay paused in the copy, so the form must show which items are paused.
 * @param {Partial<NewItem>} item
 */
function pausedField(item) {
  return item.paused ? [checkboxField("paused", true)] : [];
}

/**
 * @param {string} [original] The slug of the sale to copy.
 * @returns {Promise<View>}
 */
export async function saleFormView(original) {
  /** @type {Schemas["NewSale"]} */
  const start = original ? await callApi(apiPath("sales", original, "definition")) : blankSale();
  let currency = original ? await fetchCurrency(start.currency) : { currency: "", currency_decimals: 2 };

  const slug = textField("slug", "", {
    hint: "Used in URLs. Use only a-z, 0-9 and hyphens. You cannot change this name later.",
  });
  const code = textField("currency", start.currency, { hint: "For example, EUR. The currency cannot be changed." });
  const settings = [slug, code, ...settingsFields({ ...start, title: "" }, () => currency)]; // A copy needs its own title.
  linkTimes(settings);
  watchBasketLimit(settings);
  const startInput = /** @type {HTMLInputElement} */ (settings.find(({ name }) => name === "starts_at")?.input);
  startInput.value = toLocalInputValue(new Date(defaultStart()));
  startInput.dispatchEvent(new Event("input"));
  let hasDraft = false;
  /** @type {RepeatableFields<Schemas["NewPool"]>} */
  const pools = new RepeatableFields("pool", poolFields);
  /** @type {RepeatableFields<NewItem>} */
  const items = new RepeatableFields("item", (item) => [...itemFields(item, () => currency), ...pausedField(item)]);
  const file = new ItemImport(async () => {
    await readCurrency();
    return { currency, pools: pools.filled().map(([name]) => name.input.value.trim()) };
  });

  for (const pool of start.pools ?? []) pools.add(pool);
  if (start.items.length > MAX_EDITABLE_ITEMS) {
    file.startWith(start.items, currency);
    code.input.readOnly = true; // Lock the currency, because the form cannot convert the copied prices.
  } else {
    for (const item of original ? start.items : [{}]) items.add(item);
  }

  async function readCurrency() {
    try {
      code.input.value = code.input.value.toUpperCase();
      currency = await fetchCurrency(String(readFields([code]).currency));
    } catch (error) {
      if (error instanceof ValidationError || !showErrorAtField(/** @type {Error} */ (error).message, [code])) {
        throw error;
      }
      throw new ValidationError();
    }
  }

  async function submit() {
    const typed = items.filled();
    await readCurrency().catch((error) => {
      readFields(settings.filter((field) => field !== code));
      throw error;
    });
    // Validate all fields together first, so that the user sees every error at once.
    readFields([...settings, ...pools.filled().flat(), ...typed.flat()]);
    const chosen = readFields(settings);
    const definition = {
      ...chosen,
      pools: pools.filled().map(readFields),
      items: [...typed.map(readFields), ...(await file.previewedItems())],
    };
    if (definition.items.length === 0) throw new Error("Add at least one item, or choose a file with items.");
    await confirmWarnings(settingsWarnings(chosen), "Create anyway");
    /** @type {Sale} */
    const created = await callApi(apiPath("sales"), "POST", definition).catch((error) => {
      throw error.cause === "sale_exists" ? new Error("slug is already used by an existing or deleted sale") : error;
    });
    hasDraft = false;
    navigate("sales", created.slug);
  }

  /** @param {string} message Such as "items[2].sku is required". */
  function showFieldError(message) {
    const [, list, index, rest] = /^(items|pools)\[(\d+)\]\.(.*)/.exec(message) ?? [];
    if (!list) return showErrorAtField(message, settings);
    const fields = (list === "items" ? items : pools).filled()[Number(index)] ?? [];
    return showErrorAtField(rest.replace(/ repeats .*/, " is used twice"), fields);
  }

  const title = original ? `Copy ${start.title}` : "New sale";
  const children = [
    section("The sale", el("div", { className: "fields" }, ...settings.map((field) => field.node))),
    section("Items", muted("Enter prices as buyers see them, such as 129.00.", "p"), items.node),
    section("Items from a file", file.node),
    section(
      "Pools",
      muted(
        "A pool is stock that several items share, such as the seats in a hall. " +
          "Enter the pool's name in the Pools field of each item that uses the pool.",
        "p",
      ),
      pools.node,
    ),
  ];
  // In a form this long, people press Enter to finish a field. A form without a submit button ignores that key.
  const create = el("button", { type: "button", name: "create", className: "primary" }, "Create the sale");
  const content = form({ children, buttons: [create], submit, showFieldError });
  content.addEventListener("input", () => (hasDraft = true));
  // The items in a file depend on the currency and the pools. Removing a pool causes a click, but no "change" event.
  code.node.addEventListener("change", () => file.refresh());
  for (const type of ["change", "click"]) pools.node.addEventListener(type, () => file.refresh());
  create.onclick = () => content.requestSubmit();
  return { title, nodes: [el("h1", {}, title), content], hasDraft: () => hasDraft };
}
