# The second half of the pipe in collect.yaml: records that now have a `klog` key.
sources:
  pipe:
    type: stdin
    max_length: 134217728
    decoding:
      codec: json

sinks:
  out:
    type: console
    inputs: [pipe]
    encoding:
      codec: json
