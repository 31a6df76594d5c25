apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: imageupdaters.argocd-image-updater.argoproj.io
spec:
  group: argocd-image-updater.argoproj.io
  names: {kind: ImageUpdater, listKind: ImageUpdaterList, plural: imageupdaters, singular: imageupdater}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              required: [applicationRefs]
              properties:
                commonUpdateSettings: &settings
                  type: object
                  properties:
                    updateStrategy: {type: string, default: semver}
                    forceUpdate: {type: boolean, default: false}
                    allowTags: &text {type: string}
                    ignoreTags: &texts {type: array, items: *text}
                    platforms: *texts
                    pullSecret: *text
                writeBackConfig: &writeBack
                  type: object
                  properties:
                    method: *text
                    gitConfig:
                      type: object
                      properties:
                        repository: *text
                        branch: *text
                        writeBackTarget: *text
                        pullRequest: {type: object, properties: {github: {type: object}, gitlab: {type: object}}}
                imagesVerification: &verification
                  type: object
                  properties:
                    enabled: {type: boolean, default: true}
                    cosignKey: {type: object, required: [secretName, key], properties: {secretName: *text, key: *text}}
                applicationRefs:
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [namePattern]
                  items:
                    type: object
                    required: [namePattern]
                    properties:
                      namePattern: *text
                      useAnnotations: {type: boolean, default: false}
                      labelSelectors:
                        type: object
                        properties:
                          matchLabels: {type: object, additionalProperties: *text}
                          matchExpressions:
                            type: array
                            items: {type: object, properties: {key: *text, operator: *text, values: *texts}}
                      commonUpdateSettings: *settings
                      writeBackConfig: *writeBack
                      imagesVerification: *verification
                      images:
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [alias]
                        items:
                          type: object
                          required: [alias, imageName]
                          properties:
                            alias: *text
                            imageName: *text
                            commonUpdateSettings: *settings
                            imagesVerification: *verification
                            manifestTargets:
                              type: object
                              properties:
                                helm: &target {type: object, properties: {name: *text, tag: *text, spec: *text}}
                                kustomize: {type: object, required: [name], properties: {name: *text}}
                                plugin: *target
