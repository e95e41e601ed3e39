# The first half of a pipe. Vector collects the logs of kube-apiserver's pods and joins each entry:
#
#   vector --config collect.yaml | klogscope filter | vector --config deliver.yaml
sources:
  pods:
    type: kubernetes_logs
    extra_label_selector: component=kube-apiserver

transforms:
  entries:
    type: reduce
    inputs: [pods]
    group_by: [file]
    starts_when: match(string(.message) ?? "", r'^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} ')
    merge_strategies:
      message: concat_newline
    expire_after_ms: 2000

  # Here `timestamp` is the container runtime's, from which klogscope can tell the zone.
  stamped:
    type: remap
    inputs: [entries]
    source: .time = .timestamp

sinks:
  pipe:
    type: console
    inputs: [stamped]
    encoding:
      codec: json
