nodeSelector: {}
affinity: {}
tolerations: []
