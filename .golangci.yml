version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # The layers of CONTRIBUTING.md. Each imports only those below it.
    depguard:
      rules:
        command:
          files: ["**/internal/command/**", "!$test"]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/provider, desc: it is a higher layer }
        resources:
          files: ["**/internal/resources/**", "!$test"]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/provider, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/command, desc: it is a higher layer }
        apply:
          files: ["**/internal/apply/**", "!$test"]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/provider, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/command, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/resources, desc: it is a higher layer }
        audit:
          files: ["**/internal/audit/**", "!$test"]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/provider, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/command, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/resources, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/apply, desc: it is a higher layer }
        client:
          files: ["**/internal/client/**", "!$test"]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/provider, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/command, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/resources, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/apply, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/audit, desc: it is a higher layer }
        pure:
          files: ["**/internal/model/**", "**/internal/audit/check/**", "**/internal/cache/**", "**/internal/redact/**", "!$test"]
          list-mode: lax
          allow: [net/url, net/netip]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/provider, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/command, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/resources, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/apply, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/audit, desc: it is a higher layer }
            - { pkg: github.com/argoimage/terraform-provider-argoimage/internal/client, desc: it is a higher layer }
            - { pkg: os, desc: these packages do no I/O }
            - { pkg: net, desc: these packages do no I/O }
            - { pkg: k8s.io/client-go, desc: these packages do no I/O }
            - { pkg: google.golang.org/grpc, desc: these packages do no I/O }
            - { pkg: github.com/google/go-containerregistry, desc: these packages do no I/O }
            - { pkg: helm.sh/helm, desc: only the child process of package render runs it }
            - { pkg: sigs.k8s.io/kustomize/api, desc: only the child process of package render runs it }
        terraform:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/resources/**"]
          deny:
            - { pkg: github.com/hashicorp/terraform-plugin, desc: only provider and resources know Terraform }
        argocd:
          files: ["**/internal/**", "!**/internal/client/argocd/**", "!$test"]
          deny:
            - { pkg: github.com/argoproj, desc: only package argocd imports Argo CD }
        tests:
          files: ["**/internal/**", "!$test"]
          deny:
            - { pkg: github.com/argoimage/terraform-provider-argoimage/test, desc: the product does not link its tests }
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|Sleep|After)$', msg: these packages are given the time and do not read it }
  exclusions:
    rules:
      - { linters: [forbidigo], path-except: ^internal/(model|audit/check)/ }
      - { linters: [forbidigo], path: _test\.go }
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
