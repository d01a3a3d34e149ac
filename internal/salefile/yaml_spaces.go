package salefile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// syntaxSpaces matches the places in which a space belongs to the syntax of YAML or JSON, and not to a value:
//   - The start of a line: the indentation, the dash of a list element, and a field name with its colon.
//   - A field name with its colon inside braces, as in {sku: a, price: 5}.
//   - The end of a line.
var syntaxSpaces = regexp.MustCompile(`(?m)^\p{Zs}*(-\p{Zs}+)?(["']?[\w\p{Zs}-]+["']?:\p{Zs}*)?` +
	`|[{,]\p{Zs}*["']?(` + strings.Join(strings.Fields(saleFields+" "+itemFields), "|") + `)["']?:\p{Zs}*` +
	`|\p{Zs}+$`)

// withPlainSpaces replaces each unusual space in the file's syntax with the usual space. Text that is pasted from a web
// page or a chat often contains no-break spaces, which YAML does not treat as spaces.
func withPlainSpaces(text string) string {
	if !strings.ContainsFunc(text, isUnusualSpace) {
		return text
	}
	toPlain := func(c rune) rune {
		if isUnusualSpace(c) {
			return ' '
		}
		return c
	}
	return syntaxSpaces.ReplaceAllStringFunc(text, func(syntax string) string { return strings.Map(toPlain, syntax) })
}

func isUnusualSpace(c rune) bool { return c > unicode.MaxASCII && unicode.Is(unicode.Zs, c) }

// lookalikeHint returns an addition to the message about a syntax error. The addition names the first character that
// looks like a part of YAML's syntax but is another character. The result is "" if the text has no such character.
func lookalikeHint(text string, firstLine int) string {
	index := strings.IndexFunc(text, func(c rune) bool {
		return isUnusualSpace(c) || strings.ContainsRune("\u200b\u2060\ufeff：", c)
	})
	if index < 0 {
		return ""
	}
	c, _ := utf8.DecodeRuneInString(text[index:])
	name := "a no-break space or another unusual space"
	if c == '：' {
		name = "a full-width colon"
	}
	line := firstLine + strings.Count(text[:index], "\n")
	return fmt.Sprintf("; the cause may be %s (%U) in line %d; replace it with the usual character", name, c, line)
}
