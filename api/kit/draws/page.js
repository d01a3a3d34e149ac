// The page on which a buyer checks a draw. It downloads the draw's public data, and explains the result of the check.

/** @import { Draw } from "./check.js" */
import { Unsound, parseList, placeOf, seedOf } from "./check.js";

const REQUEST_TIMEOUT_MS = 300000;
const WAIT_FOR_DRAW_MS = 5000;
const BYTES_PER_LOT = 35; // The usual length of a line of the list.
const DOWNLOAD_SHARE = 0.3; // The download's part of the progress bar.

/** @typedef {{tone: "good" | "bad" | "neutral", heading: string, texts: string[], repeats?: boolean}} Verdict */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (byId("form"));
const lotInput = /** @type {HTMLInputElement} */ (byId("lot"));
const commitmentInput = /** @type {HTMLInputElement} */ (byId("commitment"));
const progress = /** @type {HTMLProgressElement} */ (byId("progress"));
const saleUrl = new URL(`../v1/sales/${location.pathname.split("/").pop()}`, location.href).href;
const count = (/** @type {number} */ number) => number.toLocaleString("en");
const normalise = (/** @type {string | null} */ text) => (text ?? "").replace(/\s/g, "").toLowerCase();
let currentRun = new AbortController();

/** The page could not get the data. This says nothing about whether the draw is sound. */
class Unavailable extends Error {}

/** The network or the server has failed, so a later attempt may work. */
class Interrupted extends Unavailable {}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(bytes: number) => void} [received]
 */
async function download(path, signal, received) {
  const chunks = [];
  let response;
  try {
    response = await fetch(saleUrl + path, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS), cache: "no-cache" });
    const reader = /** @type {ReadableStream<Uint8Array<ArrayBuffer>>} */ (response.body).getReader();
    for (let size = 0, part = await reader.read(); !part.done; part = await reader.read()) {
      if (signal.aborted) await reader.cancel();
      chunks.push(part.value);
      received?.((size += part.value.length));
    }
  } catch {
    throw new Interrupted("We could not download the draw's data. This page will keep trying.");
  }
  signal.throwIfAborted();
  if (response.status === 404) throw new Unavailable("There is no draw at this address. Check the link.");
  if (!response.ok) throw new Interrupted("The shop's server is not available right now. This page will keep trying.");
  return new Blob(chunks);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<Verdict>}
 */
async function check(query, signal) {
  const [lot, noted] = [normalise(query.get("lot")), normalise(query.get("commitment"))];
  if (!/^([0-9a-f]{32})?$/.test(lot)) throw new Unavailable("A lot number has 32 characters, from 0-9 and a-f.");
  if (!/^([0-9a-f]{64})?$/.test(noted)) throw new Unavailable("A commitment has 64 characters, from 0-9 and a-f.");
  if (!crypto.subtle) throw new Unavailable("Your browser can do the calculation only on a page that uses HTTPS.");
  /** @type {Draw & {draw_at: string}} */
  const draw = JSON.parse(await (await download("/draw", signal)).text());
  /** @type {{title: string, ends_at: string}} */
  const sale = JSON.parse(await (await download("", signal)).text());
  byId("sale").textContent = sale.title;
  for (const name of /** @type {const} */ (["commitment", "secret", "list_sha256"])) {
    byId(`data-${name}`).textContent = draw[name] ?? "Not published before the draw";
  }
  byId("data").hidden = false;
  if (noted && noted !== draw.commitment) {
    throw new Unsound(
      "The shop now shows a commitment that differs from yours. Check that you copied yours correctly.",
    );
  }
  if (!draw.secret) return notDrawnYet(draw, sale.ends_at);

  const list = await download("/draw/list", signal, (bytes) => {
    progress.value = DOWNLOAD_SHARE * Math.min(1, bytes / (BYTES_PER_LOT * draw.lots));
  });
  const bytes = new Uint8Array(await list.arrayBuffer());
  const seed = await seedOf(draw, bytes);
  const chances = await parseList(draw, bytes);
  const texts = [
    `The list of lots (${count(draw.lots)} in total) and the secret match what the shop has published.`,
    noted
      ? "The commitment matches the one that you saved. If you got yours before the draw, the secret was not changed."
      : "If you saved the commitment before the draw, enter it below. That proves that the secret was not changed.",
  ];
  if (!lot)
    return { tone: "good", heading: "The draw is sound", texts: [...texts, "Enter your lot to see its place."] };

  const toldPlace = Number(query.get("place"));
  if (!chances.has(lot)) {
    if (toldPlace) throw new Unsound(`Your order has place ${count(toldPlace)}, but your lot is not on the list.`);
    const reasons =
      "A lot is on the list only if its order was waiting at the time of the draw. " +
      "If you entered in time and did not withdraw, check the lot number, and then ask the shop.";
    return { tone: "neutral", heading: "Your lot was not in this draw", texts: [reasons, texts[0]] };
  }
  const place = await placeOf(lot, chances, seed, (fraction) => {
    signal.throwIfAborted();
    progress.value = DOWNLOAD_SHARE + (1 - DOWNLOAD_SHARE) * fraction;
  });
  if (toldPlace && toldPlace !== place) {
    throw new Unsound(`Your order has place ${count(toldPlace)}, but the calculation gives place ${count(place)}.`);
  }
  const standing =
    `Your lot has place ${count(place)} of ${count(draw.lots)}. ` +
    `Your number of chances was ${chances.get(lot)}. ` +
    "The shop gives out its items by place, starting with place 1. The sale's page shows whether you got yours.";
  return { tone: "good", heading: "The draw is sound", texts: [standing, ...texts] };
}

/**
 * @param {Draw & {draw_at: string}} draw
 * @param {string} endsAt
 * @returns {Verdict}
 */
function notDrawnYet(draw, endsAt) {
  if (Date.parse(endsAt) <= Date.parse(draw.draw_at)) {
    return { tone: "neutral", heading: "There was no draw", texts: ["The sale ended before the time of the draw."] };
  }
  if (Date.parse(draw.draw_at) <= Date.now()) {
    const texts = ["This page will check the draw as soon as the result is published."];
    return { tone: "neutral", heading: "The draw is being made", texts, repeats: true };
  }
  // Put the commitment into the address, so that a bookmark saves the commitment.
  const query = new URLSearchParams(location.search);
  query.set("commitment", draw.commitment);
  commitmentInput.value ||= draw.commitment;
  history.replaceState(null, "", `?${query}`);
  const time = new Date(draw.draw_at).toLocaleString(undefined, { dateStyle: "long", timeStyle: "long" });
  const texts = [
    `The time of the draw is ${time}.`,
    "The shop has already fixed the secret that will decide the result. The commitment below proves that.",
    "Bookmark this page or copy the commitment. If you leave this page open, it checks the draw when the draw is made.",
  ];
  return { tone: "neutral", heading: "The draw has not been made yet", texts, repeats: true };
}

/** @param {Verdict} verdict */
function show({ tone, heading, texts }) {
  const nodes = [heading, ...texts].map((text, i) => {
    return Object.assign(document.createElement(i === 0 ? "h2" : "p"), { textContent: text });
  });
  const box = byId("verdict");
  box.className = tone;
  if (box.textContent !== heading + texts.join("")) box.replaceChildren(...nodes);
}

async function run() {
  const thisRun = (currentRun = new AbortController());
  /** @type {Verdict} */
  const verdict = await check(new URLSearchParams(location.search), thisRun.signal).catch((error) => {
    if (error instanceof Unsound) {
      return { tone: "bad", heading: "The draw is not sound", texts: [error.message, "Please tell the shop."] };
    }
    if (!(error instanceof Unavailable) && thisRun === currentRun) reportError(error);
    const text = error instanceof Unavailable ? error.message : "The check did not work in this browser.";
    return {
      tone: "neutral",
      heading: "The draw could not be checked",
      texts: [text],
      repeats: error instanceof Interrupted,
    };
  });
  if (thisRun !== currentRun) return;
  progress.hidden = true;
  show(verdict);
  if (verdict.repeats) setTimeout(() => thisRun === currentRun && run(), WAIT_FOR_DRAW_MS * (1 + Math.random()));
}

function start() {
  currentRun.abort();
  progress.value = 0;
  progress.hidden = false;
  show({ tone: "neutral", heading: "Checking the draw…", texts: ["Your browser is doing the calculation."] });
  run();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = new URLSearchParams(location.search);
  if (normalise(lotInput.value) !== normalise(query.get("lot"))) query.delete("place"); // The place was another lot's.
  query.set("lot", normalise(lotInput.value));
  query.set("commitment", normalise(commitmentInput.value));
  history.replaceState(null, "", `?${query}`);
  start();
  byId("verdict").scrollIntoView({ block: "nearest" });
});
lotInput.value = new URLSearchParams(location.search).get("lot") ?? "";
commitmentInput.value = new URLSearchParams(location.search).get("commitment") ?? "";
start();
