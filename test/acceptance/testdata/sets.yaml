kind: ApplicationSet
metadata: {name: list, labels: {team: shop}, annotations: {note: kept}}
spec:
  generators:
    - list:
        elements: [{service: api, url: "https://a?b&c", values: {empty: ""}}]
        template: {metadata: {}, spec: {project: other, destination: {}}}
      selector: {matchExpressions: [{key: service, operator: In, values: [api]}]}
    - list: {elements: [], elementsYaml: "- service: web\n"}
  ignoreApplicationDifferences: [{jsonPointers: [/spec/source/helm/parameters]}]
  template:
    metadata:
      name: "{{service}}"
      labels: {app.kubernetes.io/instance: "{{service}}"}
      annotations:
        argocd-image-updater.argoproj.io/image-list: "app=ghcr.io/acme/{{service}}:~1"
        argocd-image-updater.argoproj.io/app.allow-tags: "regexp:^v"
    spec:
      project: default
      destination: {server: "https://kubernetes.default.svc"}
      source: {repoURL: "file:///no/such.git", path: app, helm: {parameters: [{name: image.tag, value: 1.0.0}]}}
---
kind: ApplicationSet
metadata: {name: git}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git: {repoURL: "file:///no/such.git", revision: HEAD, directories: [{path: "*"}, {path: old, exclude: true}]}
    - git: {repoURL: "file:///no/such.git", revision: "", files: [{path: "**/config.json"}], values: {a: b}}
    - clusters: {}
    - clusters: {selector: {matchLabels: {stage: prod}}, values: {a: b}}
  strategy: {type: RollingSync, rollingSync: {steps: [{maxUpdate: 10%, matchExpressions: [{key: a, operator: In, values: [b]}]}, {maxUpdate: 0}]}}
  syncPolicy: {preserveResourcesOnDeletion: true, applicationsSync: create-update}
  preservedFields: {annotations: [note]}
  templatePatch: |
    {{- if .automated }}
    spec: {syncPolicy: {automated: {prune: true}}}
    {{- end }}
  template:
    metadata:
      name: "{{ .path.basename }}"
      finalizers: [resources-finalizer.argocd.argoproj.io]
      annotations:
        argocd-image-updater.argoproj.io/image-list: '{{ range .images }}{{ .alias }}={{ .name }},{{ end }}'
        argocd-image-updater.argoproj.io/write-back-method: git
        argocd-image-updater.argoproj.io/git-branch: "main:image-{{`{{.SHA256}}`}}"
    spec:
      project: default
      destination: {name: "{{ .name }}"}
      sources: [{repoURL: "file:///no/such.git", chart: app, helm: {valuesObject: {name: "{{ .name }}"}}}, {repoURL: "file:///no/such.git", ref: values}]
---
kind: ApplicationSet
metadata: {name: nested}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - list: {elements: [{stage: dev, replicas: 1, regions: [eu]}]}
          - merge: {mergeKeys: [server], generators: [{clusters: {}}, {list: {elements: [{server: a}]}}]}
    - merge:
        mergeKeys: [server]
        generators:
          - clusterDecisionResource: {configMapRef: placements, labelSelector: {matchLabels: {a: b}}}
          - matrix: {generators: [{clusters: {}}, {plugin: {configMapRef: {name: none}, input: {parameters: {count: 0}}}}]}
    - scmProvider: {github: {organization: acme, api: "https://git.invalid"}, filters: [{pathsExist: [app]}]}
    - pullRequest: {gitea: {owner: acme, repo: app, api: "https://git.invalid"}, requeueAfterSeconds: 60}
  template:
    metadata: {name: "{{ .stage }}"}
    spec: {project: default, destination: {}}
---
kind: ApplicationSet
metadata: {name: broken}
spec:
  goTemplate: true
  generators: [{list: {elements: [{service: api}]}}]
  ignoreApplicationDifferences: [{jqPathExpressions: [".spec["]}]
  template:
    metadata:
      name: "{{ .servce }}"
      annotations:
        argocd-image-updater.argoproj.io/image-list: "app=https://ghcr.io/{{ .service }}"
        argocd-image-updater.argoproj.io/git-branch: "main:{{.SHA256}}"
    spec: {project: default, destination: {namespace: "{{ .service"}}
