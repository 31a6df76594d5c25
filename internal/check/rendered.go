package check

// Rendered is what Argo CD makes of an Application's sources.
type Rendered struct{}

var renderedRules []Rule
