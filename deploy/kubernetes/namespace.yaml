apiVersion: v1
kind: Namespace
metadata:
  name: paddock
  labels:
    # The agents mount folders of their nodes, and need user namespaces.
    pod-security.kubernetes.io/enforce: privileged
