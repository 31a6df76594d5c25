package advice

import "strings"

var (
	// sentenceEnd matches in a masked message. An indented example belongs to the sentence before it.
	sentenceEnd = lazily(`\. +\b|\n\n\b`)
	// instruction tells a sentence that says what to do from one that describes the fault.
	instruction = lazily(`(?i)\b(?:add|deploy|give|list|name|put|remove|replace|set|use|write) | = `)
)

// WithHCL returns a message in YAML's words, followed by those instructions of the same message in HCL that differ.
func WithHCL(inYAML, inHCL string) string {
	var differing strings.Builder
	masked, start := mask(inHCL), 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(masked, -1), []int{len(masked), len(masked)}) {
		sentence := inHCL[start:end[1]]
		if instruction().MatchString(masked[start:end[1]]) && !strings.Contains(inYAML, strings.TrimSpace(sentence)) {
			differing.WriteString(sentence)
		}
		start = end[1]
	}
	if differing.Len() == 0 {
		return inYAML
	}
	return inYAML + "\n\nIf Terraform manages it: " + strings.TrimSpace(differing.String())
}
