apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/image-list: api=registry.example.com/acme/api:~1.4
  name: api
  namespace: release-0-2-0
spec:
  destination:
    namespace: api
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      parameters:
      - forceString: true
        name: image.name
        value: registry.example.com/acme/api
      - forceString: true
        name: image.tag
        value: 1.4.2
      releaseName: api
    path: api
    repoURL: https://git.example.com/acme/deploy.git
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/image-list: web=registry.example.com/acme/web
    argocd-image-updater.argoproj.io/web.allow-tags: regexp:^latest@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08$
    argocd-image-updater.argoproj.io/web.update-strategy: alphabetical
  name: pinned
  namespace: release-0-2-0
spec:
  destination:
    namespace: web
    server: https://kubernetes.default.svc
  project: default
  source:
    kustomize:
      images:
      - registry.example.com/acme/web:latest@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    path: web
    repoURL: https://git.example.com/acme/deploy.git
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: carry
  namespace: release-0-2-0
spec:
  generators:
  - list:
      elements:
      - service: cart
      - service: search
  goTemplate: true
  ignoreApplicationDifferences:
  - jqPathExpressions:
    - '"Written by argoimage for the updater''s annotations" | empty'
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.helm))).helm.parameters[]?
      | select(.name | test("^(image\\.name|image\\.tag)$"))
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.helm))).helm.parameters
      | select(. == [])
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.helm))).helm
      | select(. == {})
    - empty) | (first(.status.sync.comparedTo | (.source, .sources[]?) | select(.helm))
      // {}) as $was | [$was.helm.parameters[]? | select(.name | test("^(image\\.name|image\\.tag)$"))]
      as $kept | (if $kept == [] then . elif .spec.sources then first(.spec.sources[]
      | select([.repoURL, .chart, .path] == [$was.repoURL, $was.chart, $was.path])).helm.parameters
      += $kept elif .spec.source then .spec.source.helm.parameters += $kept else .
      end
    - '[.metadata.annotations // {} | to_entries[] | select(.key | startswith("argocd-image-updater.argoproj.io/"))
      | .value | scan("([^=,/:@\\s]+)(?:[:@][^,/]*)?\\s*(?:,|$)")[]] as $annotated
      | (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.kustomize))).kustomize.images[]?
      | select(test("(^|=)(([^/=]*[.:][^/=]*|localhost)/)?(library/)?(acme/.*)([=:@]|$)")
      and ($annotated == [] or any(scan("([^=,/:@\\s]+)(?:[:@][^,/]*)?\\s*(?:,|$)")[];
      IN($annotated[]))))'
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.kustomize))).kustomize.images
      | select(. == [])
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.kustomize))).kustomize
      | select(. == {})
    - empty) | (first(.status.sync.comparedTo | (.source, .sources[]?) | select(.kustomize))
      // {}) as $was | [[.metadata.annotations // {} | to_entries[] | select(.key
      | startswith("argocd-image-updater.argoproj.io/")) | .value | scan("([^=,/:@\\s]+)(?:[:@][^,/]*)?\\s*(?:,|$)")[]]
      as $annotated | $was.kustomize.images[]? | select(test("(^|=)(([^/=]*[.:][^/=]*|localhost)/)?(library/)?(acme/.*)([=:@]|$)")
      and ($annotated == [] or any(scan("([^=,/:@\\s]+)(?:[:@][^,/]*)?\\s*(?:,|$)")[];
      IN($annotated[]))))] as $kept | (if $kept == [] then . elif .spec.sources then
      first(.spec.sources[] | select([.repoURL, .chart, .path] == [$was.repoURL, $was.chart,
      $was.path])).kustomize.images += $kept elif .spec.source then .spec.source.kustomize.images
      += $kept else . end
  template:
    metadata:
      annotations:
        argocd-image-updater.argoproj.io/image-list: app=registry.example.com/acme/{{
          .service }}:~1
      name: carry-{{ .service }}
    spec:
      destination:
        namespace: '{{ .service }}'
        server: https://kubernetes.default.svc
      project: default
      source:
        kustomize: {}
        path: '{{ .service }}'
        repoURL: https://git.example.com/acme/deploy.git
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: rules
  namespace: release-0-2-0
spec:
  generators:
  - list:
      elements:
      - service: cart
      - service: search
  goTemplate: true
  ignoreApplicationDifferences:
  - jqPathExpressions:
    - '"Written by argoimage for the updater''s annotations" | empty'
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.helm))).helm.parameters[]?
      | select(.name | test("^(image\\.name|image\\.tag)$"))
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.helm))).helm.parameters
      | select(. == [])
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.helm))).helm
      | select(. == {})
    - '[.metadata.annotations // {} | to_entries[] | select(.key | startswith("argocd-image-updater.argoproj.io/"))
      | .value | scan("([^=,/:@\\s]+)(?:[:@][^,/]*)?\\s*(?:,|$)")[]] as $annotated
      | (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.kustomize))).kustomize.images[]?
      | select(test("(^|=)(([^/=]*[.:][^/=]*|localhost)/)?(library/)?(acme/.*)([=:@]|$)")
      and ($annotated == [] or any(scan("([^=,/:@\\s]+)(?:[:@][^,/]*)?\\s*(?:,|$)")[];
      IN($annotated[]))))'
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.kustomize))).kustomize.images
      | select(. == [])
    - (.spec.source, .spec.sourceHydrator.drySource, first(.spec.sources[]? | select(.kustomize))).kustomize
      | select(. == {})
  template:
    metadata:
      annotations:
        argocd-image-updater.argoproj.io/image-list: app=registry.example.com/acme/{{
          .service }}:~1
      name: rules-{{ .service }}
    spec:
      destination:
        namespace: '{{ .service }}'
        server: https://kubernetes.default.svc
      project: default
      source:
        kustomize: {}
        path: '{{ .service }}'
        repoURL: https://git.example.com/acme/deploy.git
---
data:
  registries.conf: |
    registries: []
kind: ConfigMap
metadata:
  name: argocd-image-updater-config
  namespace: release-0-2-0
---
data:
  ssh_known_hosts: |
    git.example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIqI4910CfGV/VLbLTy6XXLKZwm/HZQSG/N0iAG0D29c
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: argocd-ssh-known-hosts-cm
    app.kubernetes.io/part-of: argocd
  name: argocd-ssh-known-hosts-cm
  namespace: release-0-2-0
