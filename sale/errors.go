package sale

import (
	"errors"
	"fmt"
	"time"
)

// Code is the machine-readable name of an error. Clients depend on these values, so they never change.
type Code string

// These codes appear in error responses, and as the reason of a failed order.
const (
	InvalidRequest      Code = "invalid_request"
	KeyReused           Code = "idempotency_key_reused"
	Unauthenticated     Code = "unauthenticated"
	Forbidden           Code = "forbidden"
	SaleNotFound        Code = "sale_not_found"
	ItemNotFound        Code = "item_not_found"
	PoolNotFound        Code = "pool_not_found"
	OrderNotFound       Code = "order_not_found"
	DrawNotFound        Code = "draw_not_found"
	NotDrawn            Code = "not_drawn"
	PaymentNotFound     Code = "payment_not_found"
	SoldOut             Code = "sold_out"
	LimitReached        Code = "limit_reached"
	PriceChanged        Code = "price_changed"
	SaleNotStarted      Code = "sale_not_started"
	SalePaused          Code = "sale_paused"
	SaleEnded           Code = "sale_ended"
	SaleExists          Code = "sale_exists"
	ItemExists          Code = "item_exists"
	PoolExists          Code = "pool_exists"
	OrderVersionChanged Code = "order_changed"
	ChangedSince        Code = "changed_since"
	WrongStatus         Code = "wrong_status"
	TooManyPayments     Code = "too_many_payments"
	StockInUse          Code = "stock_in_use"
	BuyerInUse          Code = "buyer_in_use"
	CursorGone          Code = "cursor_gone"
	TooLarge            Code = "too_large"
	RateLimited         Code = "rate_limited"
	Busy                Code = "busy"
	Unavailable         Code = "unavailable"
	Internal            Code = "internal"
	Rejected            Code = "rejected"
)

// Error says why a request was refused. Its Detail is safe to show to the API's caller.
type Error struct {
	Code         Code
	Detail       string
	Availability Availability  // set only if Code is SoldOut
	SKU          string        // the SKU of the order line that caused the error, if any
	RetryAfter   time.Duration // how long the client must wait before a retry; 0 means the default
}

func (e *Error) Error() string { return e.Detail }

// ForSKU returns a copy of the error with the field SKU set. The field tells the client which order line caused the
// error.
func (e *Error) ForSKU(sku string) *Error {
	withSKU := *e
	withSKU.SKU = sku
	withSKU.Detail = sku + ": " + e.Detail
	return &withSKU
}

// These errors always have the same message.
var (
	ErrSaleNotFound      = &Error{Code: SaleNotFound, Detail: "there is no such sale"}
	ErrItemNotFound      = &Error{Code: ItemNotFound, Detail: "the sale has no item with this sku"}
	ErrPoolNotFound      = &Error{Code: PoolNotFound, Detail: "the sale has no pool with this name"}
	ErrOrderNotFound     = &Error{Code: OrderNotFound, Detail: "there is no such order"}
	ErrSaleEnded         = &Error{Code: SaleEnded, Detail: "the sale has ended"}
	ErrSaleClosed        = &Error{Code: SaleEnded, Detail: "the sale is closed and cannot be changed or reopened"}
	ErrSalePaused        = &Error{Code: SalePaused, Detail: "the sale is paused"}
	ErrItemPaused        = &Error{Code: SalePaused, Detail: "this item is paused"}
	ErrSaleLimitExceeded = &Error{Code: LimitReached, Detail: "the buyer would exceed the sale's limit_per_buyer"}
	ErrItemLimitExceeded = &Error{Code: LimitReached, Detail: "the buyer would exceed the item's limit_per_buyer"}

	ErrKeyReused  = &Error{Code: KeyReused, Detail: "this Idempotency-Key was already used for a different request"}
	ErrRebuilding = &Error{Code: Unavailable, Detail: "the sale is being reloaded; retry the same request shortly"}
	ErrBusy       = &Error{Code: Busy, Detail: "the service is busy; retry the same request shortly"}
)

// PriceMismatch returns the error for an order line whose expected price differs from the actual price.
func PriceMismatch(price int64) *Error {
	detail := fmt.Sprintf("the item's price_minor is %d, which does not match expected_price_minor", price)
	return &Error{Code: PriceChanged, Detail: detail}
}

// Shortage returns the sold_out error for an order line. The message depends on the item's availability.
func Shortage(a Availability) *Error {
	e := &Error{Code: SoldOut, Availability: a}
	switch a {
	case InStock:
		e.Detail = "the requested quantity is more than the number of units left"
	case Held:
		e.Detail = "no units are available now, but units in unpaid orders may go back on sale"
	case Gone:
		e.Detail = "the item is sold out"
	}
	return e
}

// Errorf returns an [Error] with the code and a formatted detail.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of an [Error], or "" for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
