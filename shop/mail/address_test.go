package mail_test

import (
	netmail "net/mail"
	"testing"

	"pgregory.net/rapid"

	"doorbuster/sale"
	"doorbuster/shop/mail"
)

func TestAnAcceptedAddressIsExactlyOneAddressAndAValidBuyer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[aB.+'" <,\n%]{0,5}@[aB.-]{0,4}\.[cO\r;]{0,3}`).Draw(t, "text")
		address, ok := mail.ParseAddress(text)
		if !ok {
			return
		}
		parsed, err := netmail.ParseAddressList(address)
		if err != nil || len(parsed) != 1 || parsed[0].Address != address || sale.CheckName("buyer", address) != nil {
			t.Fatalf("%q is accepted as %q, which net/mail reads as %v (%v)", text, address, parsed, err)
		}
	})
}

func TestAllVariantsOfAnAddressShareOneMailbox(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, last := rapid.StringMatching(`[a-z]{1,5}`).
			Draw(t, "first"),
			rapid.StringMatching(`[a-z]{1,5}`).
				Draw(t, "last")
		tag := rapid.StringMatching(`(\+[a-z.+]{0,5})?`).Draw(t, "tag")
		for address, want := range map[string]string{
			first + "." + last + tag + "@googlemail.com": first + last + "@gmail.com",
			first + "." + last + tag + "@gmail.com":      first + last + "@gmail.com",
			first + "." + last + tag + "@example.com":    first + "." + last + "@example.com",
		} {
			if got := mail.Mailbox(address); got != want {
				t.Fatalf("the mailbox of %s is %s, want %s", address, got, want)
			}
		}
	})
}
