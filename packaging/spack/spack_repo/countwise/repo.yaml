repo:
  namespace: countwise
  api: v2.0
