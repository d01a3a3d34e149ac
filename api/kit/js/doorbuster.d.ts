// The types of /kit/doorbuster.js. Amounts are in the currency's minor unit, such as cents. Times are RFC 3339 strings.

export interface Item {
  sku: string;
  name: string;
  image_url?: string;
  regular_price_minor?: number;
  price_minor: number;
  limit_per_buyer: number;
  paused: boolean;
  availability: "in_stock" | "held" | "sold_out";
  waiting: number;
  available?: number;
}

export interface Sale {
  slug: string;
  title: string;
  description?: string;
  image_url?: string;
  currency: string;
  currency_decimals: number;
  state: "scheduled" | "open" | "paused" | "ended" | "closed";
  starts_at: string;
  ends_at: string;
  limit_per_buyer: number;
  payment_window_seconds: number;
  max_lines: number;
  buyer_metadata: boolean;
  waiting_list: boolean;
  draw_at?: string;
  draw_commitment?: string;
  early_starts_at?: string;
  early_scope?: string;
  items: Item[];
}

export interface Payment {
  reference: string;
  amount_minor: number;
  discount_minor: number;
  refunded_minor: number;
  due_minor: number;
  at: string;
  status: string;
}

export interface Order {
  id: string;
  sale: string;
  buyer: string;
  status: "queued" | "waiting" | "unpaid" | "confirmed" | "expired" | "cancelled" | "failed";
  reason?: string;
  version: number;
  quantity: number;
  lines: { sku: string; quantity: number; price_minor: number }[];
  total_minor: number;
  balance_minor: number;
  currency: string;
  payments: Payment[];
  created_at: string;
  pay_by?: string;
  metadata?: Record<string, string>;
  lot?: string;
  chances?: number;
  place?: number;
  ahead?: number;
  exceeds_stock?: boolean;
}

export interface NewOrder {
  lines: { sku: string; quantity?: number; expected_price_minor?: number }[];
  metadata?: Record<string, string>;
}

/** Returns the buyer's token, or undefined if nobody is signed in. Called again when the token expires. */
export type TokenSource = () => string | undefined | Promise<string | undefined>;

export interface ClientOptions {
  /** The door's URL. The default is the server that this module was loaded from. */
  door?: string;
  token?: string | TokenSource;
  /** Aborting this signal cancels all requests and retries. */
  signal?: AbortSignal;
  /** Called with true when a request fails and will be retried, and with false when no request is failing any more. */
  onTrouble?: (troubled: boolean) => void;
}

/** The error for a request that was refused, for example because the item is sold out. The client does not retry. */
export class Refusal extends Error {
  constructor(problem: { code: string; detail: string; availability?: string; sku?: string });
  code: string;
  availability: string | undefined;
  sku: string | undefined;
}

/**
 * The client for the door. Each method retries with exponential backoff and jitter, until the request succeeds or the
 * method throws a {@link Refusal}.
 */
export class Client {
  /** The ID of the buyer that the current token belongs to. */
  readonly buyer: string | undefined;
  constructor(options?: ClientOptions);
  /**
   * Returns the door's time in milliseconds since 1970, estimated from the door's responses. The estimate is never
   * ahead of the door's clock. Before the first response, this returns the browser's time.
   */
  now(): number;
  /** Reads the door's clock, which makes `now()` exact. Until then, `now()` may be up to 2 seconds behind. */
  syncClock(): Promise<void>;
  /** Reports whether the current token has the scope. Compare it with a sale's `early_scope`. */
  hasScope(scope: string): boolean;
  /** Makes the next request ask for a new token. Call this when another customer may have signed in. */
  forgetToken(): void;
  sale(slug: string): Promise<Sale>;
  /**
   * Returns the buyer's orders, oldest first. This request uses the same URL and header names as `order()`. So the
   * browser can cache this request's CORS preflight, and reuse the preflight when you call `order()` later.
   */
  orders(slug: string): Promise<Order[]>;
  /** Places an order. `key` is the idempotency key. Use the same key every time you send the same purchase. */
  order(slug: string, order: NewOrder, key: string): Promise<Order>;
  /** Sends a long poll. Returns the order's current state as soon as the order changes, or after 12 seconds. */
  poll(order: Pick<Order, "id" | "version">): Promise<Order>;
  cancel(order: Pick<Order, "id">): Promise<Order>;
}

/**
 * The default English texts of the element, by key. A replacement text may use the same {placeholders} as the English
 * text.
 */
export const WORDS: Readonly<Record<string, string>>;

/**
 * The HTML element that shows a sale and lets a buyer order. For example:
 *
 *     <doorbuster-sale sale="kicks" token-url="/token" checkout="/checkout?order={order}">
 *
 * The attribute `sale` names the sale. `token-url` is the URL on your site that returns the buyer's token.
 * `checkout` is the URL of your checkout page. The element replaces `{order}` in that URL with the order's ID.
 * `sign-in` is the URL of your sign-in page. The element replaces `{return}` in that URL with the current page's URL.
 */
export class SaleElement extends HTMLElement {
  /** Supplies the buyer's token. If this is set, the attributes `token` and `token-url` are not used. */
  getToken: TokenSource | undefined;
  /** Texts that replace the default texts. The keys are the same as in {@link WORDS}. */
  words: Record<string, string> | undefined;
  /** Metadata to send with each order. The sale must have `buyer_metadata` turned on. */
  metadata: Record<string, string> | undefined;
}

declare global {
  interface HTMLElementTagNameMap {
    "doorbuster-sale": SaleElement;
  }
  interface HTMLElementEventMap {
    /** Fires on the element whenever one of the buyer's orders changes. */
    "doorbuster-order": CustomEvent<Order>;
  }
}
