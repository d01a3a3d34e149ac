package guides_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A step is one block of shell commands in a Markdown guide, together with the block that shows the commands' output.
type step struct {
	line     int // where the sh block starts in the guide
	commands string
	output   string // empty if the guide shows no output, in which case the commands must print nothing
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// parseSteps returns the steps of a guide in order. It returns an error if the guide has a code block that the test
// would not check.
func parseSteps(guide string) ([]step, error) {
	var steps []step
	for _, at := range codeBlock.FindAllStringSubmatchIndex(guide, -1) {
		line := 1 + strings.Count(guide[:at[0]], "\n")
		language := guide[at[2]:at[3]]
		content := guide[at[4]:at[5]]
		switch {
		case language == "sh":
			steps = append(steps, step{line: line, commands: content})
		case language == "text" && len(steps) > 0 && steps[len(steps)-1].output == "":
			steps[len(steps)-1].output = content
		default:
			return nil, fmt.Errorf("line %d: expected an sh block, or one text block after an sh block", line)
		}
	}
	if len(steps) == 0 {
		return nil, errors.New("the guide has no sh block")
	}
	return steps, nil
}

// matches reports whether the real output is what the guide shows. In the guide, "…" matches any text within one line.
func (s step) matches(output string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(s.output), "…", ".+")
	return regexp.MustCompile("^" + pattern + "$").MatchString(output)
}
