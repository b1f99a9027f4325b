repo:
  namespace: lastprof
  api: v2.0
