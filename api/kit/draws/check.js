// The arithmetic of a draw, as docs/fairness.md defines it. All hashes come from the browser's own SHA-256.

/** @typedef {{commitment: string, secret: string, list_sha256: string, lots: number}} Draw */
/** @typedef {(fraction: number) => void} Progress */

const HASHES_AT_ONCE = 1000;
const LINES_AT_ONCE = 20000;
const encoder = new TextEncoder();

/** The published data contradicts itself. The message says how. */
export class Unsound extends Error {}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function sha256(bytes) {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
}

/** @param {Uint8Array} bytes */
function toHex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {Uint8Array} first
 * @param {Uint8Array} second
 */
function concat(first, second) {
  const joined = new Uint8Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}

/**
 * @param {Uint8Array} hash
 * @param {Uint8Array} other
 */
function isLower(hash, other) {
  const i = hash.findIndex((byte, i) => byte !== other[i]);
  return i >= 0 && hash[i] < other[i];
}

/** Lets the browser draw the page and handle the user's input. A timer would be slow in a background tab. */
function pause() {
  return new Promise((resume) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resume;
    port2.postMessage(null);
  });
}

/**
 * Checks the secret against the commitment, and the list against its published hash.
 * @param {Draw} draw
 * @param {Uint8Array<ArrayBuffer>} list
 * @returns {Promise<Uint8Array>} The seed.
 */
export async function seedOf(draw, list) {
  const secret = Uint8Array.from(draw.secret.match(/../g) ?? [], (digits) => parseInt(digits, 16));
  if (!/^[0-9a-f]{64}$/.test(draw.secret) || toHex(await sha256(secret)) !== draw.commitment) {
    throw new Unsound("The secret is not the one that the shop fixed before the draw.");
  }
  const listHash = await sha256(list);
  if (toHex(listHash) !== draw.list_sha256) {
    throw new Unsound("The list of lots is not the list that the shop says it used for the draw.");
  }
  return sha256(concat(secret, listHash));
}

/**
 * Checks the list's format, and returns the number of chances of each lot.
 * @param {Draw} draw
 * @param {Uint8Array} list
 */
export async function parseList(draw, list) {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(list);
  const line = /([0-9a-f]{32}) (100|[1-9]\d?)\n/y;
  /** @type {Map<string, number>} */
  const chances = new Map();
  for (let previous = ""; line.lastIndex < text.length;) {
    const [, lot, count] = line.exec(text) ?? [];
    if (!lot || lot <= previous) {
      throw new Unsound(`Line ${chances.size + 1} of the list is malformed, is not sorted, or repeats a lot.`);
    }
    chances.set(lot, Number(count));
    previous = lot;
    if (chances.size % LINES_AT_ONCE === 0) await pause();
  }
  if (chances.size !== draw.lots) {
    throw new Unsound(`The list contains ${chances.size} lots, but the shop says that it contains ${draw.lots}.`);
  }
  return chances;
}

/**
 * Calculates a lot's place. A lot's number is the lowest hash of the lot's chances. So another lot is ahead if any one
 * of its hashes is lower than this lot's number.
 * @param {string} lot A lot that is on the list.
 * @param {Map<string, number>} chances
 * @param {Uint8Array} seed
 * @param {Progress} progress
 */
export async function placeOf(lot, chances, seed, progress) {
  /**
   * @param {string} owner
   * @param {number} count
   */
  function hashesOf(owner, count) {
    return Promise.all(
      Array.from({ length: count }, (_, k) => sha256(concat(seed, encoder.encode(`${owner}:${k + 1}`)))),
    );
  }

  const own = await hashesOf(lot, chances.get(lot) ?? 0);
  const number = own.reduce((lowest, hash) => (isLower(hash, lowest) ? hash : lowest));
  let place = 1;
  let started = 0;
  let hashesInBatch = 0;
  let batch = [];
  for (const [other, count] of chances) {
    batch.push(hashesOf(other, count));
    hashesInBatch += count;
    started++;
    if (hashesInBatch < HASHES_AT_ONCE && started < chances.size) continue;
    const results = await Promise.all(batch);
    place += results.filter((hashes) => hashes.some((hash) => isLower(hash, number))).length;
    batch = [];
    hashesInBatch = 0;
    progress(started / chances.size);
    await pause();
  }
  return place;
}
