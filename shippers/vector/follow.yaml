# Vector starts `klogscope follow` on a plain log file and reads its entries.
sources:
  apiserver:
    type: exec
    mode: streaming
    command: [klogscope, follow, /var/log/kube-apiserver.log, --state, /var/lib/vector/klogscope.state, --tz, UTC]
    # Warnings go to standard error, and are not JSON.
    include_stderr: false
    maximum_buffer_size_bytes: 134217728
    decoding:
      codec: json

sinks:
  out:
    type: console
    inputs: [apiserver]
    encoding:
      codec: json
