# Joins the lines of one klog entry, such as a Trace block, into one record.
multiline_parsers:
  - name: klog
    type: regex
    flush_timeout: 1000
    # A container's standard output and standard error are joined apart.
    key_group: stream
    rules:
      - state: start_state
        regex: '/^[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} /'
        next_state: rest
      # Other loggers share the stream, and their lines are no part of an entry: JSON, logfmt,
      # lines that open with a date or a level, a command's last error, and Go's crashes.
      - state: rest
        regex: '/^(?![IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} |\{\s*("|\}|$)|\[\s*(\{\s*)?"|[a-z][A-Za-z0-9_.-]*=|(raft)?\d{4}[/-]\d\d[/-]\d\d[ T]\d\d:|1\.\d+e\+09\s|\[(DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\] |(DEBU|INFO|WARN|ERRO|FATA|PANI)\[|(INFO|WARNING|ERROR|FATAL): \d|Error: |panic: |fatal error: |SIG(QUIT|ABRT): )/'
        next_state: rest
