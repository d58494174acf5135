package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/bounded"
)

const (
	savedKind = "Plan"
	// A removal has its own version, so that an older dormer does not mistake it for a plan to apply.
	applyVersion   = 1
	removalVersion = 2

	maxSavedSize = 16 * bounded.MiB
	// maxSavedObjects is more than a real plan of that size has.
	// It limits memory, since an empty object grows a hundredfold when it is decoded.
	maxSavedObjects = 1 << 19
)

// Options are the flags that shape a plan.
type Options struct {
	Until    string `json:"until,omitempty"`
	NoVerify bool   `json:"noVerify,omitempty"`
	// RestartServices also plans the restarts that no change of the file asks for.
	RestartServices bool `json:"restartServices,omitempty"`
	// Namespace is where the probes run.
	Namespace string `json:"namespace,omitempty"`
}

// Removal is what `remove` was asked to remove. It contains no consent, which the user gives when running the plan.
type Removal struct {
	Hosts   []string `json:"hosts,omitempty"`
	Pools   []string `json:"pools,omitempty"`
	All     bool     `json:"all,omitempty"`
	Cluster string   `json:"deleteCluster,omitempty"`
	// Restore also reverses the changes to objects that others own.
	Restore bool `json:"restore,omitempty"`
	// Forget gives up on the machines, and does not try to reset them.
	Forget bool `json:"forget,omitempty"`

	// ClusterUID is the UID of kube-system in a cluster to delete, if it answered. A rebuilt cluster has the same name and ARN.
	ClusterUID string `json:"clusterUID,omitempty"`

	// These fields name the cluster if the command line did, since `remove` needs no configuration.
	EKSCluster   string `json:"eksCluster,omitempty"`
	Region       string `json:"region,omitempty"`
	AzureCluster string `json:"azureCluster,omitempty"`
}

// Saved is a plan as a file. It contains no actions: dormer plans again from Config, and continues only if the result is the same.
type Saved struct {
	Kind      string `json:"kind"`
	Version   int    `json:"version"`
	ClusterID string `json:"clusterID"`

	// These fields are only displayed, and older files lack them.
	Server     string    `json:"server,omitempty"`
	Kubernetes string    `json:"kubernetes,omitempty"`
	SavedAt    time.Time `json:"savedAt,omitzero"`
	Notes      []string  `json:"notes,omitempty"`
	Later      int       `json:"later,omitempty"`

	// Remove is nil in a plan for `apply`.
	Remove *Removal `json:"remove,omitempty"`
	// Config is nil in a removal that was planned without a configuration.
	Config   json.RawMessage   `json:"config,omitempty"`
	Options  Options           `json:"options"`
	Versions map[string]string `json:"versions"`
	Steps    []*Step           `json:"steps"`
	// RemovedNodes is Plan.RemovedNodes. Older files lack it.
	RemovedNodes map[string]types.UID `json:"leaving,omitempty"`
}

// Save encodes the plan as a file. about says what it was planned from, and for which cluster.
func (p *Plan) Save(about Saved) ([]byte, error) {
	about.Kind, about.Version = savedKind, about.formatVersion()
	about.Versions = p.Versions
	about.Steps = append([]*Step{}, p.Steps...)
	about.Notes = p.Notes
	about.Later = p.Postponed()
	about.RemovedNodes = p.RemovedNodes
	data, err := json.MarshalIndent(about, "", "  ")
	return append(data, '\n'), err
}

func (s *Saved) formatVersion() int {
	if s.Remove != nil {
		return removalVersion
	}
	return applyVersion
}

// ReadSaved reads a file that Save encoded. name is used in errors.
func ReadSaved(name string, file io.Reader) (*Saved, error) {
	// Windows PowerShell re-encodes what passes through it.
	text := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	data, err := bounded.ReadAll(text, maxSavedSize)
	switch {
	case bounded.Exceeded(err):
		return nil, fmt.Errorf("%s is larger than %d MiB, so it is not a saved plan", name, maxSavedSize/bounded.MiB)
	case err != nil:
		return nil, err
	case bytes.Count(data, []byte("{")) > maxSavedObjects:
		return nil, fmt.Errorf("%s contains more than %d objects, so it is not a saved plan", name, maxSavedObjects)
	}
	const saver = "`dormer plan --out` or `dormer remove --out`"
	var saved Saved
	err = json.Unmarshal(data, &saved)
	switch {
	case saved.Kind == savedKind && saved.Version > removalVersion:
		return nil, fmt.Errorf("%s is a plan of format version %d, and this dormer reads up to %d; use the dormer that saved it",
			name, saved.Version, removalVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is not a plan saved by %s: %w", name, saver, err)
	case saved.Kind != savedKind:
		return nil, fmt.Errorf("%s is not a plan saved by %s; name the file that --out wrote", name, saver)
	case !saved.isComplete():
		return nil, fmt.Errorf("%s is not a complete plan saved by %s; save the plan again", name, saver)
	}
	return &saved, nil
}

func (s *Saved) isComplete() bool {
	return s.Version == s.formatVersion() && s.ClusterID != "" && (s.Config != nil || s.Remove != nil) && s.Steps != nil &&
		!slices.ContainsFunc(s.Steps, func(step *Step) bool { return step == nil || step.ID == "" })
}

// Plan returns the saved plan in a form that can be shown and compared, but not run.
func (s *Saved) Plan() *Plan {
	return &Plan{Steps: s.Steps, Versions: s.Versions, RemovedNodes: s.RemovedNodes, Notes: s.Notes}
}
