package check

// A Listing is what an image's registry answered.
type Listing struct{}

var registryRules []Rule
