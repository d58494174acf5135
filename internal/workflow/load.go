package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/eksctl"
)

// loadConfig reads the configuration, which must exist, for a command that goes on to connect.
func (e *Env) loadConfig(ctx context.Context) (*config.Config, error) {
	result, err := e.parseConfig()
	if err != nil {
		result, err = e.retryWithoutExistingNodeGroups(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	e.showNotes(result)
	return result.Config, nil
}

// loadOptionalConfig is for the commands that also work without a file. They create nothing, so they skip an eksctl file's notes.
func (e *Env) loadOptionalConfig(ctx context.Context) (*config.Config, error) {
	c, err := e.loadOptionalConfigOffline()
	if err == nil {
		return c, nil
	}
	result, err := e.retryWithoutExistingNodeGroups(ctx, err)
	if err != nil {
		return nil, err
	}
	return result.Config, nil
}

// loadOptionalConfigOffline is for the commands that may have no cluster to ask.
func (e *Env) loadOptionalConfigOffline() (*config.Config, error) {
	result, err := e.parseConfig()
	if _, missing := errors.AsType[missingFileError](err); missing && !e.FileNamed {
		return config.Empty(), nil
	}
	if err != nil {
		return nil, err
	}
	return result.Config, nil
}

type missingFileError struct{ error }

// parseConfig reads dormer's own file or eksctl's ClusterConfig. A ClusterConfig is read as describing an existing cluster.
func (e *Env) parseConfig() (*eksctl.Result, error) {
	data, err := config.Read(e.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingFileError{fmt.Errorf("there is no %s; `dormer init` writes one, and -f names another", e.File)}
	}
	if err != nil {
		return nil, err
	}
	source, err := eksctl.Parse(e.File, data)
	if err != nil {
		return nil, err
	}
	if source != nil {
		return source.Translate(eksctl.Options{})
	}
	c, err := config.ParseFile(e.File, data, e.Providers.PlatformNames()...)
	return &eksctl.Result{Config: c}, err
}

// showNotes says where dormer differs from eksctl.
func (e *Env) showNotes(result *eksctl.Result) {
	if len(result.Notes) > 0 {
		e.ErrOut.Notes(result.Notes)
		e.ErrOut.Line("")
	}
}

// retryWithoutExistingNodeGroups translates a refused ClusterConfig again. A setting that dormer does not support
// is no obstacle in a node group that exists already. If the cluster cannot be asked, the refusal is the better message.
func (e *Env) retryWithoutExistingNodeGroups(ctx context.Context, refusal error) (*eksctl.Result, error) {
	refused, ok := errors.AsType[*eksctl.RefusedError](refusal)
	if !ok || refused.Cluster == nil {
		return nil, refusal
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	s, err := e.connect(ctx, refused.Connection())
	if err != nil {
		return nil, refusal
	}
	return refused.WithoutExisting(ctx, s.client())
}
