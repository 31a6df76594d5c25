apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/image-list: api=registry.example.com/acme/api:~1.4
  name: api
  namespace: release-0-3-0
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
    argocd-image-updater.argoproj.io/image-list: nothing-while-paused=paused.invalid/nothing
    argocd-image-updater.argoproj.io/nothing-while-paused.force-update: "false"
    argocd-image-updater.argoproj.io/paused-image-list: web=registry.example.com/acme/web
    argocd-image-updater.argoproj.io/web.allow-tags: regexp:^1\.2\.0$
    argocd-image-updater.argoproj.io/web.update-strategy: alphabetical
  name: paused
  namespace: release-0-3-0
spec:
  destination:
    namespace: web
    server: https://kubernetes.default.svc
  project: default
  source:
    kustomize:
      images:
      - registry.example.com/acme/web:1.2.0
    path: web
    repoURL: https://git.example.com/acme/deploy.git
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  annotations:
    argocd.argoproj.io/application-set-refresh: "true"
  name: services
  namespace: release-0-3-0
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
  - jqPathExpressions:
    - '"Written by argoimage for the pin of app at 1.4.0" | empty'
    - .metadata.annotations["argocd-image-updater.argoproj.io/app.allow-tags", "argocd-image-updater.argoproj.io/app.ignore-tags",
      "argocd-image-updater.argoproj.io/app.update-strategy", "argocd-image-updater.argoproj.io/app.platforms"]
    name: cart
  template:
    metadata:
      annotations:
        argocd-image-updater.argoproj.io/image-list: app=registry.example.com/acme/{{
          .service }}:~1
      name: '{{ .service }}'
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
apiVersion: argocd-image-updater.argoproj.io/v1alpha1
kind: ImageUpdater
metadata:
  name: shop
  namespace: release-0-3-0
spec:
  applicationRefs:
  - images:
    - alias: app
      imageName: registry.example.com/acme/shop
    namePattern: shop-*
    useAnnotations: false
  - images:
    - alias: app
      imageName: registry.example.com/acme/shop
    - alias: proxy
      imageName: registry.example.com/acme/proxy
      manifestTargets:
        helm:
          spec: proxy.image
    namePattern: paused/shop-*
    useAnnotations: false
---
data:
  registries.conf: |
    registries: []
kind: ConfigMap
metadata:
  name: argocd-image-updater-config
  namespace: release-0-3-0
