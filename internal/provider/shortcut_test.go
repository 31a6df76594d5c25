package provider

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAVariableTurnsTheShortcutOff(t *testing.T) {
	for value, wantFramework := range map[string]bool{"true": true, "1": true, "false": false, "": false} {
		t.Setenv("ARGOIMAGE_DISABLE_SHORTCUT", value)
		server := NewServer("test").(phaseObserver).Framework.(versionRecorder).Framework
		isFramework := reflect.TypeOf(server) == reflect.TypeOf(frameworkServer())
		if isFramework != wantFramework {
			t.Errorf("with %q, the server is a %T", value, server)
		}
	}
}

// A generator makes random configurations from a schema.
type generator struct {
	*rand.Rand
	// unknowns allows unknown values, and mistakes allows values that do not fit the schema.
	unknowns, mistakes bool
	// sparseness makes optional arguments and blocks rarer.
	sparseness int
}

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) object(block *tfprotov6.SchemaBlock) tftypes.Value {
	values := map[string]tftypes.Value{}
	for _, attribute := range block.Attributes {
		isSet := attribute.Required || attribute.Optional && g.oneIn(5+g.sparseness)
		if g.mistakes && g.oneIn(100) {
			isSet = !isSet
		}
		values[attribute.Name] = tftypes.NewValue(attribute.ValueType(), nil)
		// Nothing here syncs, so a wait would not end.
		if isSet && attribute.NestedType == nil && attribute.Name != "wait" {
			values[attribute.Name] = g.value(attribute.Type)
		}
	}
	for _, nested := range block.BlockTypes {
		description := nested.Block.Description
		isRequired := strings.Contains(description, "Exactly one") || strings.Contains(description, "At least one")
		elements := []tftypes.Value{}
		if isRequired || g.oneIn(2+g.sparseness) {
			elements = append(elements, g.object(nested.Block))
		}
		if g.oneIn(20) {
			elements = append(elements, g.object(nested.Block))
		}
		values[nested.TypeName] = tftypes.NewValue(nested.ValueType(), elements)
		if g.unknowns && g.oneIn(20) {
			values[nested.TypeName] = tftypes.NewValue(nested.ValueType(), tftypes.UnknownValue)
		}
	}
	return tftypes.NewValue(block.ValueType(), values)
}

func (g generator) value(typ tftypes.Type) tftypes.Value {
	if g.unknowns && g.oneIn(8) {
		return tftypes.NewValue(typ, tftypes.UnknownValue)
	}
	switch typ := typ.(type) {
	case tftypes.List:
		return tftypes.NewValue(typ, []tftypes.Value{g.value(typ.ElementType)}[:g.IntN(2)])
	case tftypes.Set:
		return tftypes.NewValue(typ, []tftypes.Value{g.value(typ.ElementType)}[:g.IntN(2)])
	case tftypes.Map:
		return tftypes.NewValue(typ, map[string]tftypes.Value{"key": g.value(typ.ElementType)})
	}
	switch {
	case typ.Is(tftypes.Bool):
		return tftypes.NewValue(typ, g.oneIn(2))
	case typ.Is(tftypes.Number) && g.mistakes && g.oneIn(3):
		return tftypes.NewValue(typ, 0.5)
	case typ.Is(tftypes.Number):
		return tftypes.NewValue(typ, g.IntN(3))
	}
	samples := []string{"", "a", "b", "image.tag", "1m", `{"a": 1}`}
	return tftypes.NewValue(typ, samples[g.IntN(len(samples))])
}

// validConfig generates configurations until the server accepts one.
func (g generator) validConfig(c cli, name string) tftypes.Value {
	for attempt := range 10_000 {
		// Few random values are valid for the updater's settings, so it sets fewer after many refusals.
		g.sparseness = attempt / 10
		config := tfschema.Overlay(g.object(c.schema.Block), tfschema.Values{
			"name":      tftypes.NewValue(tftypes.String, name),
			"namespace": tftypes.NewValue(tftypes.String, nil),
		})
		if !c.validate(config).failed() {
			return config
		}
	}
	c.tb.Fatal("no generated configuration is valid")
	return tftypes.Value{}
}

// The CLI ignores the order of diagnostics, and takes a null identity for none.
var sameToTheCLI = cmp.Options{
	cmpopts.EquateEmpty(),
	cmpopts.SortSlices(func(a, b *tfprotov6.Diagnostic) bool { return fmt.Sprint(a) < fmt.Sprint(b) }),
	// The API server lists several invalid fields in any order.
	cmp.FilterPath(func(path cmp.Path) bool { return path.Last().String() == ".Detail" },
		cmp.Transformer("words", func(detail string) []string {
			return slices.Sorted(strings.FieldsFuncSeq(detail, func(r rune) bool { return strings.ContainsRune(" [],", r) }))
		})),
	cmp.Transformer("identity", func(identity *tfprotov6.ResourceIdentityData) string {
		if identity == nil {
			return ""
		}
		const msgPackNull = "\xc0"
		return strings.TrimPrefix(string(identity.IdentityData.MsgPack), msgPackNull)
	}),
}

func TestShortcutAnswersAsTheFrameworkDoes(t *testing.T) {
	for typeName := range shortcutResources(t) {
		t.Run(typeName, func(t *testing.T) {
			ns, created := sharedCluster(t).Namespace(t), 0
			for seed := range uint64(20) {
				connect := func(server tfprotov6.ProviderServer) cli { return newCLI(t, server, typeName, ns, "off") }
				writer, framework, shortcut := connect(NewServer("test")), connect(frameworkServer()), connect(NewServer("test"))
				compare := func(step string, call func(cli) answer) answer {
					framework.startRun()
					shortcut.startRun()
					want, got := call(framework), call(shortcut)
					diff := cmp.Diff(want, got, sameToTheCLI)
					if diff != "" {
						t.Fatalf("seed %d, %s (-framework +shortcut):\n%s", seed, step, diff)
					}
					return got
				}
				random, name := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("seed-", seed)

				anyConfig := generator{Rand: random, unknowns: true, mistakes: true}.object(writer.schema.Block)
				compare("validate", func(c cli) answer { return c.validate(anyConfig) })

				config := generator{Rand: random}.validConfig(writer, name)
				compare("plan a create", func(c cli) answer { return c.plan(config, c.absent()) })
				state := writer.create(config)
				if state.failed() {
					continue
				}
				created++
				compare("open the state", func(c cli) answer { return c.open(stateJSON(state.State)) })
				state = compare("read", func(c cli) answer { return c.read(state) })
				compare("plan no change", func(c cli) answer { return c.plan(config, state) })
				for _, nextName := range []string{name, "renamed"} {
					next := generator{Rand: random, unknowns: true}.validConfig(writer, nextName)
					compare("plan a change", func(c cli) answer { return c.plan(next, state) })
				}
			}
			if created < 3 {
				t.Errorf("only %d generated configurations could be created", created)
			}
		})
	}
}

// A write is what a create or an update answered, and the spec that it left.
type write struct {
	Answer answer
	Spec   object.Object
}

// createAndUpdate applies two configurations in turn, until one fails. It leaves no object behind.
func createAndUpdate(t *testing.T, c cli, ns testenv.Namespace, kind string, configs [2]tftypes.Value) []write {
	var writes []write
	state := c.absent()
	for _, config := range configs {
		state = c.apply(config, state)
		writes = append(writes, write{state, ns.Find(t, kind, "written").Child("spec")})
		if state.failed() {
			break
		}
	}
	if writes[0].Spec != nil {
		ns.Update(t, kind, "written", func(o object.Object) { delete(o.Child("metadata"), "finalizers") })
		ns.Delete(t, kind, "written")
	}
	return writes
}

func TestShortcutWritesAsTheFrameworkDoes(t *testing.T) {
	kinds := map[string]string{"argoimage_application": "Application", "argoimage_application_set": "ApplicationSet", "argoimage_updater": "ImageUpdater"}
	for typeName := range shortcutResources(t) {
		t.Run(typeName, func(t *testing.T) {
			ns, updated := sharedCluster(t).Namespace(t), 0
			for seed := range uint64(20) {
				framework := newCLI(t, frameworkServer(), typeName, ns, "off")
				shortcut := newCLI(t, NewServer("test"), typeName, ns, "off")
				random := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
				configs := [2]tftypes.Value{random.validConfig(shortcut, "written"), random.validConfig(shortcut, "written")}

				want := createAndUpdate(t, framework, ns, kinds[typeName], configs)
				got := createAndUpdate(t, shortcut, ns, kinds[typeName], configs)
				if diff := cmp.Diff(want, got, sameToTheCLI); diff != "" {
					t.Fatalf("seed %d (-framework +shortcut):\n%s", seed, diff)
				}
				if len(got) == 2 && !got[1].Answer.failed() {
					updated++
				}
			}
			if updated < 2 {
				t.Errorf("only %d generated configurations could be updated", updated)
			}
		})
	}
}
