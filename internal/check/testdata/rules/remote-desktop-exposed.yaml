# fires: warning Service shop/web
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, type: LoadBalancer, ports: [{port: 3389}]}

# quiet: it limits the sources
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, type: LoadBalancer, ports: [{port: 3389}], loadBalancerSourceRanges: [192.0.2.0/24]}

# quiet: it stays inside the cluster
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{port: 3389}]}

# quiet: the load balancer is internal
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop, annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internal}}
spec: {selector: {app: web}, type: LoadBalancer, ports: [{port: 3389}]}

# fires: warning Service shop/web
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop, annotations: {service.beta.kubernetes.io/azure-load-balancer-internal: "false"}}
spec: {selector: {app: web}, type: LoadBalancer, ports: [{port: 3389}]}

# quiet: it serves another port
apiVersion: v1
kind: Service
metadata: {name: rdp, namespace: shop}
spec: {type: LoadBalancer, ports: [{port: 443}]}

# quiet: Azure's annotation makes it internal
apiVersion: v1
kind: Service
metadata: {name: rdp, namespace: shop, annotations: {service.beta.kubernetes.io/azure-load-balancer-internal: "true"}}
spec: {type: LoadBalancer, ports: [{port: 3389}]}

# quiet: an annotation limits the sources
apiVersion: v1
kind: Service
metadata: {name: rdp, namespace: shop, annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 10.0.0.0/8}}
spec: {type: LoadBalancer, ports: [{port: 3389}]}

# fires: warning Service shop/rdp
# No annotation makes it internal, and the port is its second.
apiVersion: v1
kind: Service
metadata: {name: rdp, namespace: shop, annotations: {service.beta.kubernetes.io/azure-load-balancer-internal: "false", team: shop}}
spec: {type: LoadBalancer, ports: [{name: web, port: 443}, {name: rdp, port: 3389}]}
