package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
)

// GuideSection returns where a code is explained: the page of the provider's docs, and the anchor of its heading.
func GuideSection(code codes.Code) string { return "guides/checks.md#" + string(code) }
