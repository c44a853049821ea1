package github

import (
	"net/url"
	"strings"
	"testing"
)

// These tests only compare names. They send nothing.

func TestATokenGoesOnlyToItsOwnHosts(t *testing.T) {
	const cloud, enterprise = "GH_TOKEN GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN"
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_SERVER_URL", "https://own.example")
	for address, want := range map[string]string{
		"https://api.github.com":                cloud,
		"https://api.acme.ghe.com":              cloud,
		"http://api.github.com":                 "",
		"https://git.example/api/v3":            enterprise,
		"https://api.github.com.example/api/v3": enterprise,
		"https://own.example/api/v3":            enterprise + " " + cloud,
		"http://127.0.0.1:8080":                 enterprise + " " + cloud,
	} {
		api, _ := url.Parse(address)
		if got := strings.Join(tokenVariables(api), " "); got != want {
			t.Errorf("%s: %s", address, got)
		}
	}
}

func TestAHostAndItsAPI(t *testing.T) {
	for host, want := range map[string]string{
		"github.com":       "https://api.github.com",
		"acme.ghe.com":     "https://api.acme.ghe.com",
		"api.example:8443": "https://api.example:8443/api/v3",
	} {
		api, _ := url.Parse(apiOf(host))
		if api.String() != want || loginHost(api) != host {
			t.Errorf("%s has the API %s, whose login is that of %s", host, api, loginHost(api))
		}
	}
}
