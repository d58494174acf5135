package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/tools"
)

const cniAddon, proxyAddon, dnsAddon = "vpc-cni", "kube-proxy", "coredns"

var addonVersions = map[string]string{cniAddon: "v1.20.4-eksbuild.2", proxyAddon: "v1.34.0-eksbuild.2", dnsAddon: "v1.12.3-eksbuild.1"}

type addon struct {
	Name     string            `json:"addonName"`
	Cluster  string            `json:"clusterName"`
	ARN      string            `json:"addonArn"`
	Version  string            `json:"addonVersion"`
	Values   string            `json:"configurationValues,omitempty"`
	Tags     map[string]string `json:"tags"`
	Status   Status            `json:"status"`
	Health   health            `json:"health"`
	Created  timestamp         `json:"createdAt"`
	Modified timestamp         `json:"modifiedAt"`

	update   *update
	resolve  string
	preserve bool
}

func (c *Cloud) addAddon(a *addon, status Status) {
	a.Cluster = c.ClusterName
	a.ARN = c.eksARN("addon", a.Name+"/"+c.newID())
	a.Version = addonVersions[a.Name]
	a.Status = status
	a.Created = now()
	a.Modified = now()
	c.addons[a.Name] = a
}

func checkAddon(name, version, values, resolve string) error {
	switch {
	case addonVersions[name] == "":
		return invalid("Addon %s specified is not supported, or not one of the three that the lab has", name)
	case version != "" && version != addonVersions[name]:
		return invalid("Addon version specified is not supported")
	case !slices.Contains([]string{"NONE", "PRESERVE", "OVERWRITE"}, resolve):
		return invalid("resolveConflicts must be one of NONE, PRESERVE and OVERWRITE")
	case name != cniAddon && values != "":
		return errors.New("the lab takes values only for " + cniAddon)
	}
	_, err := renderCNIConfig(values)
	return err
}

func (c *Cloud) createAddon(r *request) (any, error) {
	a, in := &addon{Tags: map[string]string{}}, struct{ ResolveConflicts string }{"NONE"}
	if err := cmp.Or(json.Unmarshal(r.body, a), json.Unmarshal(r.body, &in),
		checkAddon(a.Name, a.Version, a.Values, in.ResolveConflicts)); err != nil {
		return nil, err
	}
	if c.addons[a.Name] != nil {
		return nil, refuse("ResourceInUseException", "Addon already exists.")
	}
	a.resolve = in.ResolveConflicts
	c.addAddon(a, creating)
	return describeAddon(r, a)
}

func (c *Cloud) withAddon(serve func(*request, *addon) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		if a := c.addons[r.PathValue("name")]; a != nil {
			return serve(r, a)
		}
		return nil, refuse("ResourceNotFoundException", "No addon: %s found in cluster: %s", r.PathValue("name"), c.ClusterName)
	}
}

func describeAddon(_ *request, a *addon) (any, error) { return object{"addon": a}, nil }

// updateAddon makes DescribeAddon return the new values at once, before they take effect.
func (c *Cloud) updateAddon(r *request, a *addon) (any, error) {
	in := struct{ AddonVersion, ConfigurationValues, ResolveConflicts string }{a.Version, a.Values, "NONE"}
	if err := cmp.Or(json.Unmarshal(r.body, &in),
		checkAddon(a.Name, in.AddonVersion, in.ConfigurationValues, in.ResolveConflicts)); err != nil {
		return nil, err
	}
	if a.Status == creating || a.Status == updating || a.Status == deleting {
		return nil, refuse("ResourceInUseException", "Addon %s cannot be updated as it is currently in %s state", a.Name, a.Status)
	}
	a.Values = in.ConfigurationValues
	a.resolve = in.ResolveConflicts
	a.Status = updating
	a.Modified = now()
	a.update = c.newUpdate("AddonUpdate", a.Name)
	return object{"update": a.update}, nil
}

func deleteAddon(r *request, a *addon) (any, error) {
	a.Status = deleting
	a.Modified = now()
	a.preserve = r.URL.Query().Get("preserve") == "true"
	return describeAddon(r, a)
}

func (c *Cloud) reconcileAddons() (err error) {
	for _, a := range sorted(c.addons) {
		switch {
		case time.Since(a.Modified.Time) < transitionTime:
		case a.Status == creating || a.Status == updating:
			err = errors.Join(err, c.rollOut(a))
		case a.Status == Degraded:
			err = errors.Join(err, c.updateDNSHealth(a))
		case a.Status == deleting:
			err = errors.Join(err, c.removeAddon(a))
		}
	}
	return err
}

func (c *Cloud) rollOut(a *addon) error {
	if !c.installed[a.Name] {
		if err := c.install(c.life, a.Name); err != nil {
			return err
		}
	}
	var conflict error
	if a.Name == cniAddon {
		conflict = c.configureCNI(a.Values, a.resolve)
	}
	failed, result := CreateFailed, &update{}
	if a.Status == updating {
		failed, result = updateFailed, a.update
	}
	a.Status = active
	a.Health = health{}
	result.Status = "Successful"
	if conflict != nil {
		problem := issue{
			Code: "ConfigurationConflict", Message: "Conflicts found when trying to apply. " +
				"Will not continue due to resolve conflicts mode. Conflicts: ConfigMap " + cniConfigMap + " - " + conflict.Error(),
		}
		a.Status, a.Health.Issues = failed, []issue{problem}
		result.Status = "Failed"
		result.Errors = []object{{"errorCode": problem.Code, "errorMessage": problem.Message}}
	}
	if a.Name == dnsAddon {
		return c.updateDNSHealth(a)
	}
	return nil
}

func (c *Cloud) updateDNSHealth(a *addon) error {
	a.Status = Degraded
	a.Health.Issues = []issue{
		{Code: "InsufficientNumberOfReplicas", Message: "The add-on is unhealthy because all deployments have all pods unscheduled"},
	}
	deployment, err := c.site.Client.AppsV1().Deployments(metav1.NamespaceSystem).Get(c.life, dnsAddon, metav1.GetOptions{})
	if err == nil && deployment.Status.ReadyReplicas > 0 {
		a.Status, a.Health = active, health{}
	}
	return ignoreNotFound(err)
}

func (c *Cloud) removeAddon(a *addon) error {
	delete(c.addons, a.Name)
	if a.preserve {
		return nil
	}
	delete(c.installed, a.Name)
	text, err := c.manifests(a.Name)
	if a.Name == cniAddon {
		text += "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + cniConfigMap + ", namespace: kube-system}}\n"
	}
	if err == nil {
		_, err = c.site.Kubectl(c.life, text, "delete", "--ignore-not-found", "--wait=false", "-f", "-")
	}
	return err
}

// UpdateAddon updates vpc-cni as another user would, with its stored values, and waits for the result.
// resolveConflicts is NONE, PRESERVE or OVERWRITE.
func (c *Cloud) UpdateAddon(resolveConflicts string) error {
	var a *addon
	if err := c.locked(func() error {
		a = c.addons[cniAddon]
		if a == nil {
			return errors.New("the cluster has no add-on")
		}
		_, err := c.updateAddon(&request{body: fmt.Appendf(nil, `{"resolveConflicts": %q}`, resolveConflicts)}, a)
		return err
	}); err != nil {
		return err
	}
	var result addon
	err := tools.Until(c.life, func() bool {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		result = *a
		return result.Status != updating
	})
	for _, problem := range result.Health.Issues {
		err = errors.Join(err, refuse(problem.Code, "%s", problem.Message))
	}
	return err
}
