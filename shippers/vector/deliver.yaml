# The second half of the pipe in collect.yaml: records that now have a `klog` key.
sources:
  pipe:
    type: stdin

transforms:
  # The source's own JSON codec would drop a line that it cannot read. Here that stays the `message`.
  records:
    type: remap
    inputs: [pipe]
    source: |
      # Vector's JSON reader refuses deep nesting, so then the deepest parts stay text.
      record = parse_json(.message) ?? parse_json(.message, max_depth: 24) ?? null
      if is_object(record) {
        . = merge(remove!(., ["message"]), object!(record))
      }

sinks:
  out:
    type: console
    inputs: [records]
    encoding:
      codec: json
