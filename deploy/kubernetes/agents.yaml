apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: paddock-agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: paddock-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: paddock-agent}
    spec:
      nodeSelector: {paddock-agent: nvidia}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10002
        runAsGroup: 10002
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The kubelet makes a node's folder as root, and fsGroup does not apply to it.
        - name: own-data
          image: paddock-agent
          command: [install, -d, -m, "700", -o, "10002", -g, "10002", /var/lib/paddock-agent]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE, FOWNER]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/paddock-agent}
        # Only this container sees the invite, and no browser does.
        - name: join
          image: paddock-agent
          command:
            - paddock-agent
            - --data=/var/lib/paddock-agent
            - join
            - --token-file=/run/invite/token
            - --if-needed
          env:
            - name: PADDOCK_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/paddock-agent}
            - {name: invite, mountPath: /run/invite, readOnly: true}
      containers:
        - name: agent
          image: paddock-agent
          # Without a cap, the cache would grow until the kubelet evicts pods.
          command: [paddock-agent, --data=/var/lib/paddock-agent, run, --cache-size=30GB]
          env:
            - name: PADDOCK_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          # A limit on CPU or memory would change results, under the same device class.
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            # The default profile forbids the user namespaces that browsers' sandboxes are made of.
            seccompProfile: {type: Unconfined}
          volumeMounts:
            - {name: data, mountPath: /var/lib/paddock-agent}
            - {name: shm, mountPath: /dev/shm}
            - {name: node-locks, mountPath: /run/lock}
            - {name: node-tmp, mountPath: /tmp}
      volumes:
        # The device's key is here, so it outlasts its pods. A node's own service has another.
        - name: data
          hostPath: {path: /var/lib/paddock-agent-pod, type: DirectoryOrCreate}
        - name: invite
          secret: {secretName: paddock-invite}
        # Browsers crash in the usual 64 MB.
        - name: shm
          emptyDir: {medium: Memory, sizeLimit: 8Gi}
        # A node's agents take turns through /run/lock, or /tmp where only root may write that.
        - name: node-locks
          hostPath: {path: /run/lock, type: DirectoryOrCreate}
        - name: node-tmp
          hostPath: {path: /tmp, type: Directory}
