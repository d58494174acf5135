# fires: error now MutatingWebhookConfiguration vpc-resource-mutating-webhook
# whole: v1.34.1-eks-113cf36
# with: linux add-ons windows ipam web stuck
# says: pod shop/web-5d8f-x7k2p
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: vpc-admission-webhook-cfg}

# fires: warning MutatingWebhookConfiguration vpc-resource-mutating-webhook
# whole: v1.34.1-eks-113cf36
# with: linux add-ons ipam

# quiet: it is there
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# skipped: the input need not contain it
# with: linux windows
