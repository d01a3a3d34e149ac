package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"
)

// signatureLifetime keeps an old notice from being replayed. Stripe signs each of its attempts anew.
const signatureLifetime = 5 * time.Minute

// isSignedByStripe checks a Stripe-Signature header, "t=SECONDS,v1=HEX", against the body as it came.
// While a secret is being replaced, the header has a v1 for each.
func isSignedByStripe(body []byte, header, secret string) bool {
	var timestamp string
	var signatures []string
	for part := range strings.SplitSeq(header, ",") {
		name, value, _ := strings.Cut(part, "=")
		switch name {
		case "t":
			timestamp = value
		case "v1":
			signatures = append(signatures, value)
		}
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)) > signatureLifetime {
		return false
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "."))
	mac.Write(body)
	want := hex.EncodeToString(mac.Sum(nil))
	return slices.ContainsFunc(signatures, func(got string) bool { return hmac.Equal([]byte(got), []byte(want)) })
}
