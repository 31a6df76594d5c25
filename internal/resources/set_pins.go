package resources

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const pinsKey = "pins"

var setPinField = tfschema.Fields{tfschema.Blocks("pin", pinsKey,
	"Deploys one tag in one generated Application and holds it there, under any generator. The others keep updating.",
	tfschema.String("application", "The name of the Application.").Required().Check(object.CheckName),
	tfschema.String("alias", "The alias of the image. It may be left out if the template has one image."),
	tfschema.String("tag", "The tag, or `tag@sha256:…`.").Required().CheckEvenEmpty(checkPinTag),
)}

// checkPinTag accepts what the pin of an image may be, apart from nothing.
func checkPinTag(tag string) error {
	if strings.TrimSpace(tag) == "" {
		return errors.New("it is empty. Give a tag, or remove the pin block")
	}
	image := updater.Image{Alias: "app", Name: "example.com/app", Pin: tag}
	if faults := (updater.Config{Images: []updater.Image{image}}).Validate(); len(faults) > 0 {
		return faults[0]
	}
	return nil
}

// setPinArguments are the setPinField.
type setPinArguments struct {
	Pins []appset.Pin `json:"pins,omitempty"`
}

// pinBlocksOf returns the pin blocks of a plan or a state, as they are written.
func pinBlocksOf(v tftypes.Value) []appset.Pin {
	return argumentsOf[setPinArguments](setPinField, v).Pins
}

// withPinBlocks returns a state with other pin blocks.
func withPinBlocks(state tftypes.Value, pins []appset.Pin) tftypes.Value {
	return tfschema.Overlay(state, setPinField.Decode(jsonOf(setPinArguments{pins}), state))
}

// markSetPins returns a set's state in which these pins, and no others, are marked as not deployed.
func markSetPins(state tftypes.Value, undeployed []appset.Pin) tftypes.Value {
	blocks := pinBlocksOf(state)
	for i, block := range blocks {
		image := updater.Image{Pin: block.Tag}
		image.MarkPin(slices.ContainsFunc(undeployed, func(pin appset.Pin) bool {
			return pin.Application == block.Application && pin.Alias == strings.TrimSpace(block.Alias)
		}))
		blocks[i].Tag = image.Pin
	}
	state = withPinBlocks(state, blocks)

	var aliases []string
	for _, pin := range undeployed {
		if pin.Application == "" {
			aliases = append(aliases, strings.TrimSpace(pin.Alias))
		}
	}
	template := templateOf(state)
	if wiringOf(template) == nil {
		return state
	}
	templates := tftypes.NewValue(tfschema.Split(state)["template"].Type(), []tftypes.Value{markPins(template, aliases)})
	return tfschema.Overlay(state, tfschema.Values{"template": templates})
}
