package check

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var awaitedTag = regexp.MustCompile(`^(\w[\w.-]{0,127}|((\w[\w.-]{0,127})?@)?sha256:[0-9a-f]{64})$`)

// CheckAwaitedTag fails on a text that cannot be the Tag of a Goal.
func CheckAwaitedTag(text string) error {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		// A variable that a pipeline forgot to fill must not turn into a wait that the old tag passes.
		return errors.New("the tag is empty. To wait for whichever tag is stable, leave tag out or set it to null")
	case !awaitedTag.MatchString(text):
		return fmt.Errorf(`%q is not a tag. Write it without the image's name, such as "1.4.2" or "main@sha256:…"`, text)
	}
	return nil
}
