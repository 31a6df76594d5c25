package testenv

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// AccountPlaceholder stands for the new account's name in the policy given to Account.
const AccountPlaceholder = "terraform"

// Account makes a local account with only the lines of this policy.csv, and returns a token of it.
func (a *ArgoCD) Account(t T, policy string) string {
	t.Helper()
	name := uniqueName("account")
	// A line that no other policy has shows when the server has loaded this policy.
	policy = strings.ReplaceAll(policy, AccountPlaceholder, name)
	policy += fmt.Sprintf("\np, %s, clusters, get, marker, allow\n", name)
	a.Namespace.Update(t, "ConfigMap", "argocd-rbac-cm", func(o object.Object) {
		o.Ensure("data").SetString("policy."+name+".csv", policy)
	})
	a.Namespace.Update(t, "ConfigMap", "argocd-cm", func(o object.Object) {
		o.Ensure("data").SetString("accounts."+name, "apiKey")
	})

	admin, token := a.Login(t, "admin", a.Password), ""
	Eventually(t, "a token of "+name, func() bool {
		_, reply := a.Do(t, admin, http.MethodPost, "/api/v1/account/"+name+"/token", object.Object{})
		token = parse(t, reply).GetString("token")
		return token != ""
	})
	Eventually(t, "the policy of "+name, func() bool {
		_, reply := a.Do(t, token, http.MethodGet, "/api/v1/account/can-i/clusters/get/marker", nil)
		return parse(t, reply).GetString("value") == "yes"
	})
	return token
}

// Project makes an AppProject that allows everything, and waits until the API server knows of it.
func (a *ArgoCD) Project(t T, name string) {
	t.Helper()
	project := object.New("", "AppProject", object.Ref{Name: name})
	project.SetChild("spec", a.Namespace.Get(t, "AppProject", "default").Child("spec"))
	a.Namespace.CreateObject(t, project)
	admin := a.Login(t, "admin", a.Password)
	Eventually(t, "the project "+name, func() bool {
		status, _ := a.Do(t, admin, http.MethodGet, "/api/v1/projects/"+name+"/detailed", nil)
		return status == http.StatusOK
	})
}
