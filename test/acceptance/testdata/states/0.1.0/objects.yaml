apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/api.helm.image-name: image.repository
    argocd-image-updater.argoproj.io/api.helm.image-tag: image.tag
    argocd-image-updater.argoproj.io/api.ignore-tags: '*-rc*'
    argocd-image-updater.argoproj.io/api.pull-secret: pullsecret:release-0-1-0/registry
    argocd-image-updater.argoproj.io/api.update-strategy: semver
    argocd-image-updater.argoproj.io/image-list: api=registry.example.com/acme/api:~1.4
    example.com/owner: shop
  finalizers:
  - resources-finalizer.argocd.argoproj.io
  labels:
    team: shop
  name: api
  namespace: release-0-1-0
spec:
  destination:
    namespace: api
    server: https://kubernetes.default.svc
  project: default
  source:
    helm:
      parameters:
      - name: ingress.host
        value: api.example.com
      - forceString: true
        name: image.repository
        value: registry.example.com/acme/api
      - forceString: true
        name: image.tag
        value: 1.4.2
      valueFiles:
      - production.yaml
      valuesObject:
        replicas: 2
    path: api
    repoURL: https://git.example.com/acme/deploy.git
    targetRevision: main
  syncPolicy:
    automated:
      prune: true
    syncOptions:
    - CreateNamespace=true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd-image-updater.argoproj.io/allow-tags: regexp:^[0-9a-f]{40}$
    argocd-image-updater.argoproj.io/git-branch: main
    argocd-image-updater.argoproj.io/image-list: registry.example.com/acme/web
    argocd-image-updater.argoproj.io/update-strategy: newest-build
    argocd-image-updater.argoproj.io/write-back-method: git:secret:release-0-1-0/bot
    argocd-image-updater.argoproj.io/write-back-target: kustomization
  name: web
  namespace: release-0-1-0
spec:
  destination:
    name: in-cluster
    namespace: web
  project: default
  sources:
  - kustomize:
      namePrefix: shop-
    path: web
    repoURL: https://git.example.com/acme/deploy.git
    targetRevision: main
  - ref: values
    repoURL: https://git.example.com/acme/values.git
    targetRevision: main
---
apiVersion: argocd-image-updater.argoproj.io/v1alpha1
kind: ImageUpdater
metadata:
  name: shop
  namespace: release-0-1-0
spec:
  applicationRefs:
  - labelSelectors:
      matchLabels:
        team: shop
    namePattern: '*'
    useAnnotations: true
  - commonUpdateSettings:
      forceUpdate: false
      updateStrategy: digest
    images:
    - alias: worker
      imageName: registry.example.com/acme/worker:latest
    namePattern: worker-*
    useAnnotations: false
---
data:
  password: bm90LWEtc2VjcmV0
  type: Z2l0
  url: aHR0cHM6Ly9naXQuZXhhbXBsZS5jb20vYWNtZS9kZXBsb3kuZ2l0
  username: Ym90
kind: Secret
metadata:
  labels:
    argocd.argoproj.io/secret-type: repository
  name: bot
  namespace: release-0-1-0
type: Opaque
---
data:
  .dockerconfigjson: eyJhdXRocyI6eyJyZWdpc3RyeS5leGFtcGxlLmNvbSI6eyJhdXRoIjoiY205aWIzUTZibTkwTFdFdGMyVmpjbVYwIiwicGFzc3dvcmQiOiJub3QtYS1zZWNyZXQiLCJ1c2VybmFtZSI6InJvYm90In19fQ==
kind: Secret
metadata:
  name: registry
  namespace: release-0-1-0
type: kubernetes.io/dockerconfigjson
---
data:
  registries.conf: |
    registries:
    - name: Example
      prefix: registry.example.com
      api_url: https://registry.example.com
      credentials: pullsecret:release-0-1-0/registry
      credsexpire: 1h
      limit: 10
kind: ConfigMap
metadata:
  name: argocd-image-updater-config
  namespace: release-0-1-0
