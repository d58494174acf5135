package inventory

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
)

// Reader fills an Inventory.
type Reader struct {
	*Inventory
	API *awsapi.Client

	mutex sync.Mutex
	// failures has the error of each part that could not be read.
	failures map[Part]error
}

// NewReader returns a reader whose inventory holds only the arguments.
func NewReader(api *awsapi.Client, c Cluster, seen *snapshot.Snapshot, settings config.EKS) *Reader {
	if settings.New != nil && settings.New.Private {
		settings.Endpoints = cmp.Or(settings.Endpoints, config.CreateEndpoints)
	}
	return &Reader{Inventory: &Inventory{Facts: Facts{Cluster: c}, Snapshot: seen, Settings: settings}, API: api, failures: map[Part]error{}}
}

type reading struct {
	part Part
	read func(context.Context) error
}

// readInParallel reads several parts at once. A failure in one does not affect the others.
func (r *Reader) readInParallel(ctx context.Context, readings ...reading) {
	var running sync.WaitGroup
	for _, item := range readings {
		running.Go(func() { r.record(item.part, item.read(ctx)) })
	}
	running.Wait()
}

// record keeps the error, if there is one, of reading a part.
func (r *Reader) record(part Part, err error) {
	if err != nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.failures[part] = awsapi.Explain(err)
	}
}

// failure returns the first of the parts' errors, in a fixed order.
func (r *Reader) failure() error {
	for _, p := range []Part{
		PartCluster, PartAddOn, PartInstances, PartNetwork, PartGroups, PartImages, PartRoles, PartAccessEntries, PartUserData,
	} {
		if err := r.failures[p]; err != nil {
			return err
		}
	}
	return nil
}

// forEach calls a function for each item, a few at a time, and returns the results in order.
func forEach[Item, Result any](ctx context.Context, items []Item, lookUp func(context.Context, Item) (Result, error)) ([]Result, error) {
	results := make([]Result, len(items))
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(4)
	for i, item := range items {
		running.Go(func() (err error) {
			results[i], err = lookUp(ctx, item)
			return err
		})
	}
	return results, running.Wait()
}

// byName looks up each name, and leaves out those that do not exist.
func byName[Result any](
	ctx context.Context, names []string, lookUp func(context.Context, string) (*Result, error),
) (map[string]*Result, error) {
	names = lists.SortedSet(names)
	results, err := forEach(ctx, names, func(ctx context.Context, name string) (*Result, error) {
		result, err := lookUp(ctx, name)
		if awsapi.IsMissing(err) {
			return nil, nil
		}
		return result, err
	})
	found := map[string]*Result{}
	for i, result := range results {
		if result != nil {
			found[names[i]] = result
		}
	}
	return found, err
}

// ReadAll reads what a plan needs from Kubernetes and from AWS.
func (r *Reader) ReadAll(ctx context.Context, client *cluster.Client, c *config.Config) error {
	r.MissingAddOns = missingAddOns(r.Snapshot)
	if err := r.readObjects(ctx, client); err != nil {
		return err
	}
	return r.ReadAWS(ctx, c)
}

// ReadAWS reads what a plan needs from AWS.
func (r *Reader) ReadAWS(ctx context.Context, c *config.Config) error {
	r.readInParallel(ctx, reading{PartAddOn, r.readAddOnAndSchema}, reading{PartGroups, r.readGroupsAndTemplates},
		reading{PartNetwork, r.ReadNetwork}, reading{PartCluster, r.ReadVPC},
		reading{PartImages, func(ctx context.Context) error { return r.ReadInstanceOptions(ctx, c) }})
	// Instances are read after groups. Otherwise the instance of a group that was just deleted would seem to be running without it.
	r.record(PartInstances, r.readInstances(ctx))
	if err := r.failure(); err != nil {
		return err
	}
	r.KeepHopLimits(c)
	r.readInParallel(ctx, append(r.poolReadings(c),
		reading{PartAccessEntries, func(ctx context.Context) error { return r.readEntries(ctx, true) }})...)
	return r.failure()
}

// ReadPoolResources reads the AMIs, roles and other resources that the pools name. It must run after ReadInstanceOptions.
func (r *Reader) ReadPoolResources(ctx context.Context, c *config.Config) error {
	r.readInParallel(ctx, r.poolReadings(c)...)
	return r.failure()
}

func (r *Reader) poolReadings(c *config.Config) []reading {
	var images, roles []string
	pools := AllPools(c)
	for _, pool := range pools {
		image, _ := r.ImageFor(pool)
		images = append(images, image)
		roles = append(roles, LastPart(pool.EKS.Role))
	}
	for _, pool := range r.PoolNames(c) {
		roles = append(roles, r.Cluster.NameFor(pool))
	}
	return []reading{
		{PartImages, func(ctx context.Context) error { return r.readImages(ctx, images...) }},
		{PartRoles, func(ctx context.Context) error { return r.readRoles(ctx, roles...) }},
		{PartCluster, func(ctx context.Context) error { return r.readNames(ctx, pools) }},
	}
}

func (r *Reader) readObjects(ctx context.Context, client *cluster.Client) (err error) {
	r.VPCCNI, err = client.Get(ctx, snapshot.VPCCNI)
	if err != nil {
		return err
	}
	if r.Cluster.AuthMode != AuthAPI {
		r.AWSAuth, err = client.Get(ctx, snapshot.AWSAuth)
		if err != nil {
			return err
		}
	}
	hook, err := client.Get(ctx, Webhook)
	r.LacksWebhook = hook == nil && err == nil
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}
