package resources

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// defaultReadTimeout covers a cycle of the updater, Argo CD's next look at git, and a rollout.
const defaultReadTimeout = 10 * time.Minute

// waitModel holds the blocks with which the data source argoimage_application waits.
type waitModel struct {
	WaitFor  []goalModel `tfsdk:"wait_for"`
	Timeouts []struct {
		Read types.String `tfsdk:"read"`
	} `tfsdk:"timeouts"`
}

type goalModel struct {
	Alias     types.String `tfsdk:"alias"`
	Tag       types.String `tfsdk:"tag"`
	StableFor types.String `tfsdk:"stable_for"`
}

func waitBlocks() map[string]schema.Block {
	return map[string]schema.Block{
		"wait_for": schema.ListNestedBlock{
			MarkdownDescription: "Waits until an image is live. Repeat it for several images. " +
				"The read fails when the time is up, or sooner if waiting cannot help. " +
				"The error gives the stage and the findings.",
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"alias": inputString("The image's alias, or its name. " +
					"It may be left out if the Application tracks one image."),
				"tag": inputString("The tag to wait for. Under the `digest` strategy it stands for the digest that the " +
					"registry has now, unless it ends in `@sha256:…`. Default: whichever tag is stable."),
				"stable_for": inputString("How long the Application must have been Synced and Healthy with that tag, " +
					"such as `10m`. Time that passed before the read counts too. Default: `0`."),
			}},
		},
		"timeouts": schema.ListNestedBlock{
			MarkdownDescription: "How long the provider waits before it gives up. At most one.",
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"read": inputString("How long `wait_for` waits, such as `20m`. " +
					"Default: `10m` more than the longest `stable_for`."),
			}},
		},
	}
}

// waitForFields only validate the waitBlocks. Required makes the check run on an empty string too, and still allows null.
var waitForFields = tfschema.Fields{
	tfschema.Blocks("wait_for", "wait_for", "",
		tfschema.String("tag", "").Required().Check(checkAwaitedTag),
		tfschema.String("stable_for", "").Required().Check(checkDuration),
	),
	timeoutsBlock("read"),
}

var awaitedTag = regexp.MustCompile(`^(\w[\w.-]{0,127}|((\w[\w.-]{0,127})?@)?sha256:[0-9a-f]{64})$`)

func checkAwaitedTag(text string) error {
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

// wait returns what to wait for, and for how long. The values have been validated.
func (m waitModel) wait(ignored []string) audit.Wait {
	wait := audit.Wait{Ignored: ignored}
	for _, block := range m.WaitFor {
		stableFor, _ := parseDuration(block.StableFor.ValueString())
		wait.Goals = append(wait.Goals, check.Goal{
			Alias:     strings.TrimSpace(block.Alias.ValueString()),
			Tag:       strings.TrimSpace(block.Tag.ValueString()),
			StableFor: stableFor,
		})
		wait.Timeout = max(wait.Timeout, defaultReadTimeout+stableFor)
	}
	for _, block := range m.Timeouts {
		if read, err := parseTimeout(block.Read.ValueString()); err == nil {
			wait.Timeout = read
		}
	}
	return wait
}
