repo:
  namespace: countwise
