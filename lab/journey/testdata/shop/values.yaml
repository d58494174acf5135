# Each workload takes its placement in another way.
web: {}
api:
  nodeSelector: {}
agent:
  nodeSelector: null
legacy:
  placeOn: {}
  image: mcr.microsoft.com/dotnet/framework/aspnet:4.8-windowsservercore-ltsc2019
  tolerations: [{key: spot, operator: Exists}]
queue: {}
migrate: {}
workers:
  - {name: mail, replicas: 2}
prometheus:
  extraSpec: {}
fixed:
  enabled: true
