apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: paddock
resources:
  - namespace.yaml
  - coordinator.yaml
  - agents.yaml
# No images are published. Build them from deploy/docker/Dockerfile, and name your registry here.
images:
  - {name: paddock, newName: registry.example/paddock, newTag: 0.1.0}
  - {name: paddock-agent, newName: registry.example/paddock-agent, newTag: 0.1.0}
