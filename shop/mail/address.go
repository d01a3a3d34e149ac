package mail

import (
	"regexp"
	"strings"
)

// The shop accepts a plain address in ASCII. It refuses quotes, comments and the routing characters % and !, because
// with them one mailbox could have many different spellings.
var addressPattern = regexp.MustCompile(
	`^[a-z0-9_'+=&#$*/?^{|}~-]+(\.[a-z0-9_'+=&#$*/?^{|}~-]+)*` +
		`@([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]*[a-z0-9]$`,
)

// ParseAddress returns the address in lower case, which is the buyer's ID. It returns false if the text is no address.
func ParseAddress(text string) (address string, ok bool) {
	const maxLength = 254
	address = strings.ToLower(strings.TrimSpace(text))
	return address, len(address) <= maxLength && addressPattern.MatchString(address)
}

// Mailbox returns the same text for all variants of an address that usually reach one mailbox. Use the result only for
// counting. At some providers it is another person's address, so never send a mail to it.
func Mailbox(address string) string {
	name, domain, _ := strings.Cut(address, "@")
	name, _, _ = strings.Cut(name, "+")
	if domain == "gmail.com" || domain == "googlemail.com" {
		return strings.ReplaceAll(name, ".", "") + "@gmail.com"
	}
	return name + "@" + domain
}
