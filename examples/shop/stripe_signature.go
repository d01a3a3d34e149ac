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

// signatureLifetime is the maximum age of a signature. The limit prevents an attacker from replaying old notifications.
// Stripe's own retries are still accepted, because each retry has a new signature.
const signatureLifetime = 5 * time.Minute

// isSignedByStripe verifies a Stripe-Signature header, "t=SECONDS,v1=HEX", against the raw request body. During a
// secret rotation, the header contains one v1 signature for each secret.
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
