package export

import (
	"maps"
	"path"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/plan"
)

const kubernetesFolder = "kubernetes"

// Terraform returns a module's files together with the plan's Kubernetes manifests. isNew says that the module creates the cluster.
func Terraform(module map[string]string, notes []string, isNew bool, p *plan.Plan) ([]File, error) {
	p.Next = "Continue with `../README.md`."
	manifests, err := Manifests(p)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range slices.Sorted(maps.Keys(module)) {
		files = append(files, File{name, module[name]})
	}
	for _, file := range manifests {
		files = append(files, File{path.Join(kubernetesFolder, file.Path), file.Content})
	}

	doc := &readme{
		text: "# Windows nodes in Terraform\n\nWritten by `dormer export terraform` for one cluster. Follow the steps in order.\n",
	}
	if len(notes) > 0 {
		doc.text += "\n- " + strings.Join(notes, "\n- ") + "\n"
	}
	for _, blocker := range p.Blockers {
		// Blockers that have a patch are described in the manifests' README.
		if _, code, found := strings.Cut(blocker.Fix, "In Terraform:\n\n"); found {
			doc.addStep("Make a change in the code that owns it", blocker.Problem+"\n\n```hcl\n"+code+"\n```")
		}
	}
	const kubernetesTitle, applyTitle = "Set up the Kubernetes side", "Apply the module"
	kubernetes := "Follow `" + kubernetesFolder + "/README.md`."
	apply := "Use Terraform or OpenTofu. Add your backend first. " +
		"To call the module from other code, remove its provider block.\n\n    terraform init\n    terraform apply\n\n" +
		"A group that failed keeps its name, so before you apply again, delete it with `terraform destroy -target=ADDRESS`."
	if isNew {
		doc.addStep(applyTitle, apply)
		doc.addStep(kubernetesTitle, "Get a kubeconfig with `aws eks update-kubeconfig`. "+kubernetes)
	} else {
		doc.addStep(kubernetesTitle, kubernetes+" It keeps Linux workloads off the new nodes, so it comes before them.")
		doc.addStep(applyTitle, apply)
	}
	doc.addStep("Verify the nodes",
		"Use the same `dormer.yaml`. dormer recognizes the module's resources by their tags, and never changes them. "+
			"The plan shows anything that is left.\n\n    dormer plan\n    dormer verify")
	return append(files, File{"README.md", doc.text}), nil
}
