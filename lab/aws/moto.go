package aws

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

// moto is the running moto_server.
type moto struct {
	life        context.Context
	url, region string
	// changed marks the services that were written to since the last refresh.
	changed map[service]bool
}

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

func (c *Cloud) startMoto() error {
	log := &sim.Log{}
	// With its default threshold, Python's garbage collector takes a quarter of moto's time.
	// The seed gives the account the same IDs in every run, so that fixtures can refer to them.
	const server = "import gc; gc.set_threshold(500000); from moto.moto_api._internal import mock_random; mock_random.seed(1); " +
		"from moto.server import main; main()"
	cmd := tools.Command(c.life, c.dir, tools.Path(tools.AWS, "bin/python"), "-c", server, "-H", "127.0.0.1", "-p", "0")
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(cmd.Env, "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID="+testKey, "AWS_SECRET_ACCESS_KEY="+secretKey, "AWS_ENDPOINT_URL="+c.front.URL)
	c.running.Go(func() {
		err := cmd.Run()
		output := log.String()
		c.stop(fmt.Errorf("moto ended: %w: %s", err, output[max(0, len(output)-1500):]))
	})
	c.moto = &moto{life: c.life, region: c.Region, changed: map[service]bool{ec2: true, networking: true}}
	return tools.Until(c.life, func() bool {
		if found := listening.FindStringSubmatch(log.String()); found != nil {
			c.moto.url = found[1]
		}
		return c.moto.url != ""
	})
}

var apiVersions = map[service]string{
	ec2: "2016-11-15", iam: "2010-05-08", autoscaling: "2011-01-01", "sts": "2011-06-15", elb: "2015-12-01",
}

// call sends a request in the query protocol. The response is never nil.
func (m *moto) call(s service, form url.Values) (*element, error) {
	action := form.Get("Action")
	form.Set("Version", apiVersions[s])
	m.changed[s] = m.changed[s] || isWrite(action)
	m.changed[networking] = m.changed[networking] || isWrite(action) && networkAction.MatchString(action)
	request, err := http.NewRequestWithContext(m.life, http.MethodPost, m.url, strings.NewReader(form.Encode()))
	if err != nil {
		return &element{}, err
	}
	// moto reads the service and the region from this header, and does not check the signature.
	request.Header.Set("Authorization",
		fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20260101/%s/%s/aws4_request, SignedHeaders=host, Signature=0", testKey, m.region, s))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return &element{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	answer, malformed := parseXML(body)
	if failures := append(answer.All("Errors/Error"), answer.All("Error")...); len(failures) > 0 {
		return answer, &apiError{response.StatusCode, failures[0].Get("Code"), failures[0].Get("Message")}
	}
	err = cmp.Or(err, malformed)
	if err != nil || response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("moto cannot do %s:%s: %s: %.300s", s, action, response.Status, body)
	}
	return answer, nil
}

// batch is a sequence of calls that stops at its first error.
type batch struct {
	call func(service, url.Values) (*element, error)
	err  error
}

func (s *batch) send(to service, form url.Values) *element {
	answer := &element{}
	if s.err == nil {
		answer, s.err = s.call(to, form)
	}
	return cmp.Or(answer, &element{})
}

func (s *batch) do(to service, action string, pairs ...string) *element {
	return s.send(to, params(action, pairs...))
}
