// Package export turns a plan into files, for users who apply changes with their own tools.
package export

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
)

const patchFolder = "patches"

// File is one exported file. Its path has forward slashes.
type File struct {
	Path    string `json:"path"`
	Content string `json:"-"`
}

func fileName(ref cluster.Ref) string {
	return strings.ToLower(ref.Type.Kind) + "_" + strings.ReplaceAll(ref.Key(), "/", "_") + ".yaml"
}

// Manifests renders dormer's objects with a kustomization, and the changes to
// other people's objects as patches beside it.
func Manifests(p *plan.Plan) ([]File, error) {
	// A blocker about a field's owner does not stop an export, because the export contains the change that the owner needs.
	if blockers := lists.Where(p.Blockers, func(b plan.Blocker) bool { return !b.Owned }); len(blockers) > 0 {
		return nil, &plan.RefusedError{Blockers: blockers}
	}
	files := slices.Concat(objectFiles(p.Objects), managementFiles(p.Management), lists.Map(p.Patches, patchFile))
	return append(files, File{"README.md", instructions(p)}), nil
}

// objectFiles returns a file for each object, followed by their kustomization.
func objectFiles(objects []*cluster.Object) []File {
	if len(objects) == 0 {
		return nil
	}
	kustomization := struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Resources  []string `json:"resources"`
		// Kustomize's own order would put a Calico policy before its tier.
		SortOptions map[string]string `json:"sortOptions"`
	}{APIVersion: "kustomize.config.k8s.io/v1beta1", Kind: "Kustomization", SortOptions: map[string]string{"order": "fifo"}}
	var files []File
	for _, object := range objects {
		file := File{fileName(object.Ref), cluster.YAML(object.JSON)}
		files = append(files, file)
		kustomization.Resources = append(kustomization.Resources, file.Path)
	}
	return append(files, File{"kustomization.yaml", cluster.YAML(cluster.JSON(kustomization))})
}

func patchFile(patch plan.Patch) File {
	return File{patchPath(patch), cluster.YAML(patch.Edit.MergePatch())}
}

// patchPath returns the path of a patch. For a custom kind it includes the field, because such an object can get several patches.
func patchPath(patch plan.Patch) string {
	name := fileName(patch.Edit.Object)
	if strings.Contains(patch.Edit.Object.Type.Group(), ".") {
		name = strings.TrimSuffix(name, ".yaml") + "_" + patch.Edit.Path[len(patch.Edit.Path)-1] + ".yaml"
	}
	return patchFolder + "/" + name
}

func howToPatch(patch plan.Patch, folder string) string {
	return fmt.Sprintf("Change it at its source if it has one. Otherwise:\n\n    %s --type merge --patch-file %s",
		patch.Edit.Object.Kubectl("patch"), path.Join(folder, patchPath(patch)))
}

// readme is the text of a README.md whose steps are numbered.
type readme struct {
	text  string
	steps int
}

func (r *readme) addStep(title, body string) {
	r.steps++
	r.text += fmt.Sprintf("\n## %d. %s\n\n%s\n", r.steps, title, body)
}

func instructions(p *plan.Plan) string {
	doc := &readme{text: fmt.Sprintf("# Windows nodes\n\nWritten by `dormer export` for one cluster, at Kubernetes %s. "+
		"Follow the steps in order: do not add a node until the earlier steps are done.\n", p.Versions["kubernetes"])}
	patches := func(last bool) {
		for _, patch := range lists.Where(p.Patches, func(patch plan.Patch) bool { return patch.Last == last }) {
			how := howToPatch(patch, ".")
			if patch.Owned {
				how = "Do not patch the live object: its owner would undo that. `" + patchPath(patch) + "` shows the result."
			}
			doc.addStep("Change "+patch.Edit.Object.String(), strings.ReplaceAll(patch.Instructions, "\n", "\n\n")+"\n\n"+how)
		}
	}
	patches(false)
	if len(p.Objects) > 0 {
		doc.addStep("Create dormer's objects", strings.Join(append(slices.Clone(p.Cautions), "    kubectl apply -k ."), "\n\n"))
	}
	patches(true)
	switch {
	case p.Management != nil:
		managementSteps(p.Management, doc)
	case p.Next != "":
		doc.addStep("Add the nodes", p.Next)
	default:
		doc.addStep("Join the hosts", "Use `dormer apply` or the script from `dormer export join-script`, then `dormer verify`.")
	}
	if len(p.Notes) > 0 {
		doc.text += "\n## Notes\n\n- " + strings.Join(p.Notes, "\n- ") + "\n"
	}
	return doc.text
}
