# Joins the lines of one klog entry, such as a Trace block, into one record.
multiline_parsers:
  - name: klog
    type: regex
    flush_timeout: 1000
    rules:
      - state: start_state
        regex: '/^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} /'
        next_state: rest
      # Lines of etcd's client, of Go's log package and of a panic are not part of an entry.
      - state: rest
        regex: '/^(?![IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} |\{"(level|ts)":|\d{4}.\d\d.\d\d.\d\d:|panic: |fatal error: )/'
        next_state: rest
