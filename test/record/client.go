package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A client is one user of the API server.
type client struct {
	server, token string
	http          *http.Client
}

func (c *client) trust(certificate string) error {
	text, err := os.ReadFile(certificate)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	c.http = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return err
}

// A refusal is an answer other than success.
type refusal struct {
	code    int
	message string
}

func (r refusal) Error() string {
	return fmt.Sprintf("the API server answered %d: %s", r.code, r.message)
}

func (c *client) get(ctx context.Context, path string, answer any) error {
	return c.do(ctx, http.MethodGet, path, nil, answer)
}

// do sends body as JSON, and decodes the answer unless that is nil.
func (c *client) do(ctx context.Context, method, path string, body, answer any) error {
	var text bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&text).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, &text)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		var status metav1.Status
		_ = json.NewDecoder(response.Body).Decode(&status)
		return refusal{response.StatusCode, cmp.Or(status.Message, response.Status)}
	}
	if answer == nil {
		_, err = io.Copy(io.Discard, response.Body)
		return err
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

// collection returns the path at which objects like this one are created.
func (c *client) collection(ctx context.Context, object *unstructured.Unstructured) (string, error) {
	group := path.Join("/apis", object.GetAPIVersion())
	if object.GetAPIVersion() == "v1" {
		group = "/api/v1"
	}
	var served metav1.APIResourceList
	if err := c.get(ctx, group, &served); err != nil {
		return "", err
	}
	for _, resource := range served.APIResources {
		switch {
		case resource.Kind != object.GetKind() || strings.Contains(resource.Name, "/"):
		case resource.Namespaced:
			return path.Join(group, "namespaces", cmp.Or(object.GetNamespace(), metav1.NamespaceDefault), resource.Name), nil
		default:
			return path.Join(group, resource.Name), nil
		}
	}
	return "", fmt.Errorf("%s has no such kind", object.GetAPIVersion())
}
