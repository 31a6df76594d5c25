package resources

import (
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// defaultReadTimeout covers a cycle of the updater, Argo CD's next look at git, and a rollout.
const defaultReadTimeout = 10 * time.Minute

// waitModel holds the blocks with which the data source argoimage_application waits.
type waitModel struct {
	WaitFor  []goalModel `json:"wait_for"`
	Timeouts struct {
		Read string `json:"read"`
	} `json:"timeouts"`
}

type goalModel struct {
	Alias     string `json:"alias"`
	Tag       string `json:"tag"`
	StableFor string `json:"stable_for"`
}

var waitForFields = tfschema.Fields{
	tfschema.Blocks("wait_for", "wait_for", "Waits until an image is live. Repeat it for several images. "+
		"The read fails when the time is up, or sooner if waiting cannot help. The error gives the stage and the findings.",
		tfschema.String("alias", "The image's alias, or its name. It may be left out if the Application tracks one image."),
		tfschema.String("tag", "The tag to wait for. Under the `digest` strategy it stands for the digest that the "+
			"registry has now, unless it ends in `@sha256:…`. Default: whichever tag is stable.").CheckEvenEmpty(check.CheckAwaitedTag),
		tfschema.String("stable_for", "How long the Application must have been Synced, with that tag live, "+
			"such as `10m`. Time that passed before the read counts too. Default: `0`.").CheckEvenEmpty(checkDuration),
	),
	tfschema.Block("timeouts", timeoutsDoc,
		tfschema.String("read", "How long `wait_for` waits, such as `20m`. "+
			"Default: `10m` more than the longest `stable_for`.").Check(checkTimeout),
	),
}

// wait returns what to wait for, and for how long. The values have been validated.
func (m waitModel) wait(ignored []string) audit.Wait {
	wait := audit.Wait{TimeoutName: "timeouts.read", Ignored: ignored}
	for _, block := range m.WaitFor {
		stableFor, _ := parseDuration(block.StableFor)
		wait.Goals = append(wait.Goals, check.Goal{
			Alias:     strings.TrimSpace(block.Alias),
			Tag:       strings.TrimSpace(block.Tag),
			StableFor: stableFor,
		})
		wait.Timeout = max(wait.Timeout, defaultReadTimeout+stableFor)
	}
	if read, err := parseTimeout(m.Timeouts.Read); err == nil {
		wait.Timeout = read
	}
	return wait
}
