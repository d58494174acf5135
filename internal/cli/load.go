package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
)

// loadEither reads dormer's own file or a ClusterConfig. The latter never asks for a new cluster here.
func (a *app) loadEither() (*eksctl.Result, error) {
	if a.retranslated != nil {
		return a.retranslated, nil
	}
	data, err := config.Read(a.file)
	if err != nil {
		return nil, err
	}
	if source, err := eksctl.Parse(a.file, data); err != nil {
		return nil, err
	} else if source != nil {
		return source.Translate(eksctl.Options{})
	}
	c, err := config.ParseFile(a.file, data)
	return &eksctl.Result{Config: c}, err
}

// readClusterConfig reads a file that must be eksctl's. The path - is standard input.
func (a *app) readClusterConfig(path string) (*eksctl.Source, error) {
	read := config.Read
	if path == "-" {
		path, read = "stdin", func(string) ([]byte, error) {
			data, err := bounded.ReadAll(a.in, bounded.MiB)
			if bounded.Exceeded(err) {
				err = errors.New("standard input holds more than 1 MiB, so it is no ClusterConfig")
			}
			return data, err
		}
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	if source, err := eksctl.Parse(path, data); source != nil || err != nil {
		return source, err
	} else if _, err := config.ParseTree(path, data); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%s is no ClusterConfig of eksctl.io/v1alpha5; dormer's own file is for `dormer apply -f`", path)
}

// translated says what is done otherwise than in eksctl, and hands the configuration on.
func (a *app) translated(result *eksctl.Result, err error) (*config.Config, error) {
	if err != nil {
		return nil, err
	}
	a.errOut.Notes(result.Notes)
	if len(result.Notes) > 0 {
		a.errOut.Line("")
	}
	return result.Config, nil
}

// renderTranslation gives the file, with the flags that say how the cluster is reached.
func (a *app) renderTranslation(result *eksctl.Result, about string) (string, error) {
	c := result.Config
	reach, err := a.reachOf(c)
	if err != nil {
		return "", err
	}
	c.EKS = reach
	c.EKS.Proxy = storableProxy(reach.Proxy)
	if path := *a.connection.KubeConfig; c.EKS.New != nil && path != "" {
		c.EKS.New.Kubeconfig, err = filepath.Abs(path)
	}
	for _, problem := range c.Complete(nil) {
		err = errors.Join(err, errors.New(problem.Field+": "+problem.Message))
	}
	if _, err := a.translated(result, err); err != nil {
		return "", err
	}
	return c.Render(about)
}

// withoutExistingGroups is the second try for a command that loads the file before it knows whether to connect.
func (a *app) withoutExistingGroups(ctx context.Context, refusal error) (*config.Config, error) {
	if err := a.retranslate(ctx, refusal); err != nil {
		return nil, err
	}
	return a.retranslated.Config, nil
}

// retranslate gives a refused ClusterConfig a second try: what a group asks for is no
// obstacle if others have made it already. Whatever goes wrong here, the refusal is the better message.
func (a *app) retranslate(ctx context.Context, refusal error) error {
	refused, ok := errors.AsType[*eksctl.RefusedError](refusal)
	if !ok || refused.Cluster == nil {
		return refusal
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	c := config.Empty()
	c.EKS = *refused.Cluster
	s, err := a.connect(ctx, c)
	if err != nil || s.unreached != nil {
		return refusal
	}
	var existing []string
	for _, name := range refused.Groups {
		if slices.ContainsFunc([]string{"alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup"}, func(label string) bool {
			nodes, _ := s.client.List(ctx, cluster.Nodes.Named("", ""), label+"="+name+",!"+config.PoolLabel)
			return len(nodes) > 0
		}) {
			existing = append(existing, name)
		}
	}
	a.retranslated, err = refused.Without(existing)
	return err
}

// loaded is for a caller of open that has the configuration already.
func loaded(c *config.Config) func() (*config.Config, error) {
	return func() (*config.Config, error) { return c, nil }
}

func (a *app) loadConfig() (*config.Config, error) {
	result, err := a.loadEither()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; `dormer init` writes one, and -f names another", a.file)
	}
	return a.translated(result, err)
}

// loadConfigIfAny is for the commands that also work without a file. They make no group, so they pass over a ClusterConfig's notes.
func (a *app) loadConfigIfAny() (*config.Config, error) {
	result, err := a.loadEither()
	if errors.Is(err, fs.ErrNotExist) && !a.fileNamed {
		return config.Empty(), nil
	} else if err != nil {
		return nil, err
	}
	return result.Config, nil
}
