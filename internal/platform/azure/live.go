package azure

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
)

// The types in this file are decoded from both v1beta1 and v1beta2. They have no json tags, so each field must keep its name in the API.

type condition struct{ Type, Status, Reason, Message string }

type liveCluster struct {
	Spec struct {
		Paused               bool
		ControlPlaneEndpoint struct {
			Host string
			Port int
		}
		ClusterNetwork                     struct{ Services, Pods struct{ CIDRBlocks []string } }
		ControlPlaneRef, InfrastructureRef reference
		Topology                           *struct {
			Class, ClassNamespace string
			ClassRef              struct{ Name, Namespace string }
		}
	}
	Status struct {
		Phase             string
		ControlPlaneReady bool
		Initialization    struct{ ControlPlaneInitialized bool }
		Conditions        []condition
	}
}

// isInitialized reports whether the cluster has ever had an API server.
func (c liveCluster) isInitialized() bool {
	return c.Status.ControlPlaneReady || c.Status.Initialization.ControlPlaneInitialized ||
		slices.ContainsFunc(c.Status.Conditions, func(c condition) bool { return c.Type == "ControlPlaneInitialized" && c.Status == "True" })
}

func (c liveCluster) endpoint() string {
	return net.JoinHostPort(c.Spec.ControlPlaneEndpoint.Host, strconv.Itoa(c.Spec.ControlPlaneEndpoint.Port))
}

type liveAzureCluster struct {
	Spec struct {
		Location, ResourceGroup string
		NetworkSpec             struct{ Subnets []liveSubnet }
	}
	Status struct{ FailureDomains map[string]struct{} }
}

type liveSubnet struct {
	Name, Role string
	CIDRBlocks []string
}

type liveControlPlane struct {
	Spec struct {
		Version  string
		Replicas int
	}
	// Status.Version is that of the oldest machine.
	Status struct{ Version string }
}

type strategy struct {
	Type          string
	RollingUpdate struct{ MaxSurge *intstr.IntOrString }
}

type liveDeployment struct {
	Spec struct {
		ClusterName string
		Replicas    int
		Template    struct{ Spec machineSpec }
		// v1beta1 has the strategy here, and v1beta2 has it under rollout.
		Strategy strategy
		Rollout  struct{ Strategy strategy }
	}
	Status struct {
		ObservedGeneration                          int64
		Replicas, UpdatedReplicas, UpToDateReplicas int
		Conditions                                  []condition
	}
}

type liveMachine struct {
	Spec   struct{ InfrastructureRef reference }
	Status struct {
		Phase, FailureMessage string
		NodeRef               struct{ Name string }
		Conditions            []condition
	}
}

type liveBootstrap struct {
	JoinConfiguration struct {
		NodeRegistration struct {
			Taints           []corev1.Taint
			KubeletExtraArgs snapshot.Arguments
		}
	}
	Users []user
	Files []struct{ Path, Content, Encoding string }

	PreKubeadmCommands, PostKubeadmCommands []string
}

type liveResourceSet struct {
	Spec struct {
		Strategy        string
		ClusterSelector metav1.LabelSelector
	}
}

// get reads and decodes an object. The result's Object is nil if the object does not exist.
func get[T any](ctx context.Context, client *cluster.Client, ref cluster.Ref) (snapshot.Typed[T], error) {
	if ref.Type.APIVersion == "" || ref.Name == "" {
		return snapshot.Typed[T]{}, nil
	}
	object, err := client.Get(ctx, ref)
	if err != nil {
		return snapshot.Typed[T]{}, err
	}
	return snapshot.Decode[T](object)
}

// list reads and decodes objects. It returns none for a kind that is not served.
func list[T any](ctx context.Context, client *cluster.Client, kind cluster.Kind, namespace, selector string) ([]snapshot.Typed[T], error) {
	if kind.APIVersion == "" {
		return nil, nil
	}
	objects, err := client.List(ctx, kind.Named(namespace, ""), selector)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("listing %s on the management cluster: %w", kind.Resource, err)
	}
	all := make([]snapshot.Typed[T], len(objects))
	for i, object := range objects {
		all[i], err = snapshot.Decode[T](object)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// findByName returns the object with the name. The result's Object is nil if there is none.
func findByName[T any](all []snapshot.Typed[T], name string) snapshot.Typed[T] {
	return lists.First(all, func(one snapshot.Typed[T]) bool { return one.Ref.Name == name })
}

func objectsOf[T any](all []snapshot.Typed[T]) []*cluster.Object {
	return lists.Map(all, func(one snapshot.Typed[T]) *cluster.Object { return one.Object })
}

// template has the fields that AzureMachineTemplate and KubeadmConfigTemplate share.
type template[T any] struct {
	Spec   struct{ Template struct{ Spec T } }
	Status struct {
		NodeInfo struct{ OperatingSystem string }
	}
}
