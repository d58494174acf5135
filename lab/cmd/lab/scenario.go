package main

import (
	"context"
	"errors"
	"fmt"

	"dormer.dev/dormer/lab"
	"dormer.dev/dormer/lab/aws"
	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/inputs"
	"dormer.dev/dormer/lab/tools"
)

// scenario is a lab, and what is done in it.
type scenario struct {
	options lab.Options
	intro   string
	// setUp writes dormer.yaml and prepares the lab for the scenario's own commands. The demo calls it too.
	setUp func(scene, context.Context) error
	demo  func(scene, context.Context) error
	// first is the command to try after setUp, if that is not plan.
	first string
}

var (
	withFlannel = lab.Options{ExtraWorkers: 1, Hosts: 2}
	onFlannel   = whatIsReal + "\nStarting three Linux nodes with Flannel and a log agent, and two bare Windows hosts...\n"
	onEKS       = whatIsRealOnEKS + "\nStarting an EKS cluster with two Linux nodes...\n"
)

var scenarios = map[string]scenario{
	"kubeadm": {options: withFlannel, intro: onFlannel, setUp: scene.initialize, demo: scene.kubeadm},
	"calico":  {options: withCalico, intro: onCalico, setUp: scene.setUpCalico, demo: scene.calico},
	"check":   {options: withFlannel, intro: onFlannel, setUp: scene.setUpBroken, demo: scene.diagnose, first: "check --symptom dns"},
	"air-gap": {options: lab.Options{Hosts: 2}, intro: onAirGap, setUp: scene.setUpAirGap, demo: scene.airGap, first: pushMirror},
	"upgrade": {options: lab.Options{Release: tools.Previous, Hosts: 2}, intro: onPrevious, setUp: scene.setUpUpgrade, demo: scene.upgrade},
	"eks":     {options: lab.Options{EKS: &aws.Options{}}, intro: onEKS, setUp: scene.setUpEKS, demo: scene.eks},
	"eks-private": {
		options: lab.Options{EKS: &aws.Options{Private: true, AuthMode: aws.ConfigMap}},
		intro:   onEKS,
		setUp:   scene.setUpPrivateEKS, demo: scene.privateEKS,
	},
	"eks-new": {
		options: lab.Options{EKS: &aws.Options{Empty: true}},
		intro:   whatIsRealOnEKS + "\nStarting an AWS account with nothing in it...\n",
		setUp:   scene.setUpNewEKS, demo: scene.newEKS,
	},
	"azure": {
		options: lab.Options{Azure: &capi.Options{}},
		intro:   whatIsRealOnAzure + "\nStarting a management cluster, and a workload cluster with the layout that DKP creates...\n",
		setUp:   scene.setUpAzure, demo: scene.azure,
	},
	"azure-new": {
		options: lab.Options{Azure: &capi.Options{Empty: true}},
		intro:   whatIsRealOnAzure + "\nStarting a management cluster...\n",
		setUp:   scene.setUpAzure, demo: scene.newAzure,
	},
}

// scene is a scenario's running lab, and dormer built beside it.
type scene struct {
	*lab.Lab
	scenario scenario
	dormer   string
}

// run starts the lab, does the work in it, and deletes it.
func (c scenario) run(ctx context.Context, work func(scene, context.Context) error) (err error) {
	fmt.Print(c.intro)
	if c.options.Calico != nil || c.options.Azure != nil {
		used, err := inputs.Describe(inputs.CRDs)
		if err != nil {
			return err
		}
		fmt.Print(used)
	}
	l, err := lab.Start(ctx, c.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	dormer, err := tools.Build(ctx, "cmd/dormer", l.Dir)
	if err != nil {
		return err
	}
	s := scene{l, c, dormer}
	// The Azure cluster already has an agent, a private cluster cannot pull one, and an empty account has no cluster.
	if l.Azure == nil && !s.signsInByAWS() {
		if err := l.AddDaemonSet(ctx, "kube-system", "log-agent"); err != nil {
			return err
		}
	}
	// Whatever work starts in the background must end before the lab does.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return work(s, ctx)
}

// signsInByAWS is true where the user starts with AWS credentials and no kubeconfig.
func (s scene) signsInByAWS() bool {
	eks := s.scenario.options.EKS
	return eks != nil && (eks.Private || eks.Empty)
}

// kubeconfig is the KUBECONFIG with which a user runs dormer.
func (s scene) kubeconfig(user controlplane.User) string {
	switch {
	case s.Azure != nil:
		return s.Azure.Management.Kubeconfig(user)
	case s.signsInByAWS():
		// The file exists only once dormer has created a cluster.
		return s.Path("kubeconfig")
	}
	return s.Kubeconfig(user)
}

// env returns the environment variables that point dormer to the lab, and to nothing else.
func (s scene) env(user controlplane.User) []string {
	env := append(s.Env(), "KUBECONFIG="+s.kubeconfig(user))
	if s.AWS != nil {
		env = append(env, s.AWS.Env()...)
	}
	return env
}
