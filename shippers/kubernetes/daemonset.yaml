# Fluent Bit with the klogscope filter on each control-plane node. From the project's root:
#
#   kubectl -n kube-system create configmap klogscope \
#     --from-file=release/klogscope_filter.wasm --from-file=shippers/fluent-bit
#   kubectl apply -f shippers/kubernetes/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: klogscope
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: klogscope
  template:
    metadata:
      labels:
        app.kubernetes.io/name: klogscope
    spec:
      automountServiceAccountToken: false
      nodeSelector:
        node-role.kubernetes.io/control-plane: ""
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          operator: Exists
          effect: NoSchedule
      containers:
        - name: fluent-bit
          image: fluent/fluent-bit:5.1.1
          command: [/fluent-bit/bin/fluent-bit, --config, /klogscope/containers.yaml]
          env:
            - name: KLOGSCOPE_WASM
              value: /klogscope/klogscope_filter.wasm
            - name: KLOGSCOPE_STATE
              value: /state
            - name: KLOGSCOPE_LOGS
              value: /var/log/containers/kube-apiserver-*.log
          resources:
            requests: { cpu: 20m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - { name: klogscope, mountPath: /klogscope, readOnly: true }
            - { name: logs, mountPath: /var/log, readOnly: true }
            - { name: state, mountPath: /state }
      volumes:
        - name: klogscope
          configMap: { name: klogscope }
        - name: logs
          hostPath: { path: /var/log }
        - name: state
          hostPath: { path: /var/lib/klogscope, type: DirectoryOrCreate }
