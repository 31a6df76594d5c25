NAME     := terraform-provider-argoimage
# A plain `init` never picks a prerelease, so a build takes the number of the last release.
VERSION  ?= $(patsubst v%,%,$(shell git describe --tags --abbrev=0 --match 'v[0-9]*' --exclude '*-*' 2>/dev/null || echo 0.1.0))
PLATFORM := $(shell go env GOOS)_$(shell go env GOARCH)
DIST     ?= dist
EXE      := $(shell go env GOEXE)
BINARY   := $(DIST)/$(NAME)_v$(VERSION)$(EXE)
# Both CLIs look here before they ask a registry.
MIRROR   ?= $(if $(APPDATA),$(APPDATA)/terraform.d,$(HOME)/.terraform.d)/plugins
# The command goes where `go install` would put it.
BINDIR   ?= $(or $(shell go env GOBIN),$(shell go env GOPATH | sed 's|:/.*||')/bin)
PACKAGES ?= ./...
FUZZTIME ?= 30s
PINNED   := go run ./tools/pinned

# Every target builds as a release does, so the tests run what users get, and the dependencies compile once.
# Only the race detector needs cgo.
export CGO_ENABLED = $(if $(findstring -race,$(TESTFLAGS)),1,0)
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

.PHONY: build cross install snapshot test race lint docs demo bench fuzz

build:
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o "$(BINARY)" .

# The tests run on Linux, so this is what shows that the other systems of a release still compile.
cross:
	GOOS=windows GOARCH=amd64 go build -o /dev/null .
	GOOS=darwin GOARCH=arm64 go build -o /dev/null .

install: build
	@set -e; for host in registry.opentofu.org registry.terraform.io; do \
		dir="$(MIRROR)/$$host/argoimage/argoimage/$(VERSION)/$(PLATFORM)"; \
		mkdir -p "$$dir"; install "$(BINARY)" "$$dir"; \
	done
	@mkdir -p "$(BINDIR)"
	@install "$(BINARY)" "$(BINDIR)/argoimage$(EXE)"
	@ln -f "$(BINDIR)/argoimage$(EXE)" "$(BINDIR)/kubectl-argoimage$(EXE)"
	@echo "Installed the commands argoimage and kubectl-argoimage in $(BINDIR)."
	@case ":$$PATH:" in *":$(BINDIR):"*) ;; *) echo "That directory is not on your PATH. Add it, or set BINDIR.";; esac
	@echo "Installed the provider argoimage/argoimage $(VERSION) in $(MIRROR)."
	@echo "Where an earlier build of $(VERSION) is locked, remove its entry from .terraform.lock.hcl and run init again."

snapshot: build
	git archive --output "$(DIST)/$(NAME)_$(VERSION)_$(PLATFORM).zip" --add-file "$(BINARY)" HEAD LICENSE

# ARGOIMAGE_TEST_CLI=terraform runs Terraform in place of OpenTofu. TESTFLAGS goes to go test.
# After the result of each package, gotestsum lists the tests that were skipped or failed, and why.
test:
	go tool gotestsum --format standard-quiet -- -timeout 45m -parallel 4 $(TESTFLAGS) $(PACKAGES)

# The acceptance tests are left out for their time. TESTFLAGS=-race runs them under the race detector too.
race:
	$(MAKE) test TESTFLAGS="-race $(TESTFLAGS)" PACKAGES="$(filter-out %/acceptance,$(shell go list ./...))"

# A cache that checkouts share replays one's findings in another, with paths at which no nolint comment is found.
lint:
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/.build/lint" $(PINNED) golangci-lint run
	$(PINNED) actionlint
	$(PINNED) goreleaser check

docs:
	go run ./tools/docs

# ARGOIMAGE_UPDATER_BIN names a real Image Updater to run, here and in the tests.
demo:
	@go run ./tools/demo

# BENCHFLAGS=-help lists the options. ARGOIMAGE_PEER_DIR holds other providers to compare with.
bench:
	@go run ./tools/bench $(BENCHFLAGS)

fuzz:
	@set -e; grep -ro --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' internal | while IFS=': ' read -r file _ target; do \
		echo "$$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$${file%/*}"; \
	done
