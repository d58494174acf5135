// Barelist is the baseline for check. It sends the same list requests as check does to the benchmark's cluster, with the
// same page size and concurrency. It decodes the responses from protobuf, and keeps only the number of objects.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	pageSize = 500
	atOnce   = 6
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "barelist:", err)
		os.Exit(1)
	}
}

type page interface {
	runtime.Object
	metav1.ListInterface
}

// counter returns a function that counts the objects that match the selections, or all objects if there is no selection.
func counter[P page](
	list func(context.Context, metav1.ListOptions) (P, error), selections ...metav1.ListOptions,
) func(context.Context) (int, error) {
	if selections == nil {
		selections = make([]metav1.ListOptions, 1)
	}
	return func(ctx context.Context) (count int, err error) {
		for _, options := range selections {
			for options.Limit = pageSize; ; {
				page, err := list(ctx, options)
				if err != nil {
					return 0, err
				}
				count += meta.LenList(page)
				options.Continue = page.GetContinue()
				if options.Continue == "" {
					break
				}
			}
		}
		return count, nil
	}
}

func run(ctx context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	if err != nil {
		return err
	}
	config.QPS, config.AcceptContentTypes = -1, runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	core := client.CoreV1()
	apps := client.AppsV1()
	batch := client.BatchV1()
	events := []metav1.ListOptions{{FieldSelector: "type=Warning"}, {FieldSelector: "reason=Pulling"}, {FieldSelector: "reason=Pulled"}}

	var mutex sync.Mutex
	counts := map[string]int{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	read := func(resource string, count func(context.Context) (int, error)) {
		group.Go(func() error {
			found, err := count(ctx)
			mutex.Lock()
			defer mutex.Unlock()
			counts[resource] = found
			return err
		})
	}
	read("namespaces", counter(core.Namespaces().List))
	read("nodes", counter(core.Nodes().List))
	read("runtimeclasses", counter(client.NodeV1().RuntimeClasses().List))
	read("events", counter(core.Events("").List, events...))
	read("pods", counter(core.Pods("").List))
	read("daemonsets", counter(apps.DaemonSets("").List))
	read("deployments", counter(apps.Deployments("").List))
	read("statefulsets", counter(apps.StatefulSets("").List))
	read("replicasets", counter(apps.ReplicaSets("").List,
		metav1.ListOptions{LabelSelector: "!pod-template-hash,!rollouts-pod-template-hash"}))
	read("replicationcontrollers", counter(core.ReplicationControllers("").List))
	read("jobs", counter(batch.Jobs("").List))
	read("cronjobs", counter(batch.CronJobs("").List))
	read("services", counter(core.Services("").List))
	read("mutatingwebhookconfigurations", counter(client.AdmissionregistrationV1().MutatingWebhookConfigurations().List))
	if err := group.Wait(); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(counts)
}
