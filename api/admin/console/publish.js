// The view with the texts that an operator copies to the shop's site: the kit's HTML, and the announcements of a draw.

import { fetchSale } from "./api.js";
import { showOutcome } from "./banners.js";
import { actionButton, el, link, muted, section, updateChildren } from "./dom.js";
import { formatCount, formatTime } from "./format.js";

/** @import { Sale } from "./api.js" */
/** @import { View } from "./dom.js" */

/**
 * @param {string} slug
 * @param {string | undefined} doorUrl
 * @returns {Promise<View>}
 */
export async function publishView(slug, doorUrl) {
  const door = doorUrl?.replace(/\/$/, "") ?? "https://door.example";
  const pane = el("div", { className: "stack" });

  async function refresh() {
    const sale = await fetchSale(slug);
    const placeholder =
      "Replace https://door.example with the address at which buyers reach your door. " +
      "If you set DOORBUSTER_URL on the server, this page fills in the address for you.";
    updateChildren(
      pane,
      el("h1", {}, "Publish ", link(sale.title, "sales", slug)),
      doorUrl ? "" : el("p", { className: "warning" }, placeholder),
      sale.shop ? linkSection(sale.shop_page) : embedSection(sale, door),
      ...drawSections(sale, door),
    );
  }

  /** @param {string} name */
  async function copy(name) {
    const text = /** @type {Element} */ (pane.querySelector(`pre[title="${name}"]`));
    getSelection()?.selectAllChildren(text);
    // Browsers offer the clipboard only to pages that use HTTPS or come from this computer.
    await navigator.clipboard?.writeText(text.textContent);
    showOutcome(navigator.clipboard ? "Copied." : "The text is selected. Copy it with your keyboard.");
  }

  await refresh();
  return { title: "Publish", nodes: [pane], refresh, actions: { copy } };
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {string[]} lines
 */
function copyableSection(title, advice, lines) {
  const text = el("pre", { title }, lines.join("\n"));
  return section(title, muted(advice, "p"), text, actionButton("copy", "Copy", title));
}

export function missingShopWarning() {
  const warning = "This sale is sold in the shop, but DOORBUSTER_SHOP_URL is not set on this server.";
  return el("p", { className: "warning" }, warning);
}

/** @param {string | undefined} page */
function linkSection(page) {
  if (!page) return missingShopWarning();
  return copyableSection("Link to the sale", "This is the sale's page in the shop. Link to it from your site.", [page]);
}

/**
 * @param {Sale} sale
 * @param {string} door
 */
function embedSection(sale, door) {
  const advice =
    "Paste these lines into a page of your site, and add your site's origin to DOORBUSTER_CORS_ORIGINS. " +
    "Replace the three paths with your own: /token returns the signed-in customer's buyer token, " +
    "/login is your sign-in page, and /checkout takes the payment.";
  return copyableSection("Put the sale on your site", advice, [
    `<script type="module" src="${door}/kit/doorbuster.js"></script>`,
    `<doorbuster-sale sale="${sale.slug}" token-url="/token"`,
    `  sign-in="/login?next={return}" checkout="/checkout?order={order}"></doorbuster-sale>`,
  ]);
}

/**
 * @param {Sale} sale
 * @param {string} door
 */
function drawSections({ slug, title, draw, starts_at: startsAt }, door) {
  if (!draw || draw.state === "void") return [];
  const page = `${door}/draws/${slug}`;
  if (!draw.secret) {
    const advice =
      "Publish this text before people enter, in a place that you cannot edit later, such as a newsletter. " +
      "If you move the draw, publish the text again. After the draw, this page has a second text for you to publish.";
    return [
      copyableSection("Announce before the draw", advice, [
        `You can enter the draw for ${title} from ${formatTime(startsAt)}.`,
        `The draw takes place on ${formatTime(draw.draw_at)}. Entering early does not improve your chance.`,
        "We have already fixed the secret that decides the result.",
        `Its fingerprint (the commitment) is ${draw.commitment}.`,
        `After the draw, you can check the result yourself at ${page}?commitment=${draw.commitment}`,
      ]),
    ];
  }
  return [
    copyableSection("Announce after the draw", "Publish this text in the same place as the commitment.", [
      `The draw for ${title} has been made. Number of lots: ${formatCount(draw.lots ?? 0)}.`,
      `The secret is ${draw.secret}.`,
      `The fingerprint (SHA-256) of the list of lots is ${draw.list_sha256}.`,
      `You can check the result and your own place at ${page}`,
    ]),
  ];
}
