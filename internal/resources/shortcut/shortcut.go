// Package shortcut serves the calls that the CLI makes for each instance of a resource with a large schema:
// validate, upgrade the state, read, plan, create and update.
//
// In each call the framework walks every value a dozen times, looking up each path in the schema, for defaults,
// plan modifiers, validators, semantic equality and write-only attributes. On the Application's schema that
// is nine tenths of the provider's time. The shortcut calls the same methods of the same resource without
// those walks. It leaves every other call, and any unusual one, to the framework.
package shortcut

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/utils/lru"
)

// A Resource is served by the shortcut. It must keep to three rules, which the tests of package provider check:
//
//   - Its schema uses none of the framework's features that the shortcut skips.
//   - Its ModifyPlan plans every value from the configuration and the prior state.
//   - Its Create, Read and Update set the identity.
type Resource interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithIdentity
	// PrivateKeys names every key of private state that the resource uses. Any other that it sets is lost.
	PrivateKeys() []string
}

// Framework is the protocol as the framework serves it.
type Framework interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
}

type server struct {
	Framework
	// types holds the resources that take the shortcut, by name.
	types map[string]func() *resourceType
}

// A resourceType holds what is the same for every call about one type of resource.
type resourceType struct {
	// newResource returns a resource that is configured for one call.
	newResource    func(context.Context) Resource
	privateKeys    []string
	schema         schema.Schema
	identitySchema identityschema.Schema
	valueType      tftypes.Type
	// recent holds decoded values by their encoding.
	recent *lru.Cache
}

// New returns framework with a shortcut for each of the resources that is a Resource. Their Metadata must give
// the whole type name. providerData returns what the provider passes to the Configure of its resources.
func New(framework Framework, resources []func() resource.Resource, providerData func() any) Framework {
	s := &server{Framework: framework, types: map[string]func() *resourceType{}}
	for _, create := range resources {
		candidate, qualifies := create().(Resource)
		if !qualifies {
			continue
		}
		var metadata resource.MetadataResponse
		candidate.Metadata(context.Background(), resource.MetadataRequest{}, &metadata)
		s.types[metadata.TypeName] = sync.OnceValue(func() *resourceType { return describe(create, providerData) })
	}
	return s
}

func describe(create func() resource.Resource, providerData func() any) *resourceType {
	ctx, r := context.Background(), create().(Resource)
	var values resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &values)
	var identity resource.IdentitySchemaResponse
	r.IdentitySchema(ctx, resource.IdentitySchemaRequest{}, &identity)
	return &resourceType{
		newResource: func(ctx context.Context) Resource {
			r := create().(Resource)
			r.Configure(ctx, resource.ConfigureRequest{ProviderData: providerData()}, &resource.ConfigureResponse{})
			return r
		},
		privateKeys:    r.PrivateKeys(),
		schema:         values.Schema,
		identitySchema: identity.IdentitySchema,
		valueType:      values.Schema.Type().TerraformType(ctx),
		recent:         lru.New(recentValues),
	}
}

// lookUp returns nil for a type of resource that does not take the shortcut.
func (s *server) lookUp(typeName string) *resourceType {
	describe, found := s.types[typeName]
	if !found {
		return nil
	}
	return describe()
}
