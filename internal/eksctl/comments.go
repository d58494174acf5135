package eksctl

import "dormer.dev/dormer/internal/config"

// comments explain the fields of a converted file that a user of eksctl would not expect.
var comments = config.Comments{
	"pools":                    {Above: "Windows nodes. A pool that is not listed here is left alone."},
	"pools.taints":             {Above: "With no taint, every workload needs a nodeSelector. dormer's own default is " + config.DefaultTaint + "."},
	"pools.eks.publicSubnets":  {Above: "Leave it out for private subnets."},
	"pools.eks.ssm":            {Above: "Lets Session Manager reach the nodes."},
	"pools.eks.disablePodIMDS": {Above: "With false, every pod can take its node's AWS role. dormer's own default is true."},
	"eks.connect":              {Above: "By your AWS credentials, with no kubeconfig."},
	"eks.new":                  {Above: "Lets apply create the cluster if there is none."},
	"eks.linuxPools":           {Above: "Managed groups of Amazon Linux 2023."},
}

// Render returns a translated configuration as a dormer.yaml. header is the comment on its first line.
func Render(c *config.Config, header string) (string, error) {
	return config.Document{Config: *c, Header: header, Comments: comments}.Render()
}
