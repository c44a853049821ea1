package github

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"

	"depgraph/internal/fetch"
)

// Account is where GitHub's API is, and who asks it.
type Account struct {
	API         string // the base address
	Token       string
	TokenSource string // where the token came from, to say when it is refused
}

// FindAccount reads the environment as gh and GitHub Actions set it, and then gh's own settings.
func FindAccount() (Account, error) {
	account := Account{API: os.Getenv("GITHUB_API_URL")}
	if account.API == "" {
		host, _ := auth.DefaultHost()
		account.API = apiOf(host)
	}
	base, err := url.Parse(account.API)
	if err != nil || base.Host == "" || !fetch.IsURL(account.API) {
		return account, errors.New("GITHUB_API_URL or GH_HOST names no server; set GITHUB_API_URL as in https://HOST/api/v3")
	}
	variables := tokenVariables(base)
	if len(variables) == 0 {
		return account, errors.New("GITHUB_API_URL would send the token unencrypted; begin it with https://")
	}
	for _, variable := range variables {
		if token := strings.TrimSpace(os.Getenv(variable)); token != "" {
			account.Token = token
			account.TokenSource = variable
			return account, nil
		}
	}
	host := loginHost(base)
	account.Token, _ = auth.TokenForHost(host)
	account.TokenSource = "gh's login"
	if account.Token == "" {
		return account, fmt.Errorf("GitHub gives logs only to those with a token, even a public repository's, and there "+
			"is none for %s; set %s, or run `gh auth login`", host, variables[0])
	}
	return account, nil
}

// apiOf returns the base address of a GitHub host's API.
func apiOf(host string) string {
	if auth.IsEnterprise(host) {
		return "https://" + host + "/api/v3"
	}
	return "https://api." + auth.NormalizeHostname(host)
}

// loginHost returns the name under which gh keeps its token for an API.
func loginHost(api *url.URL) string {
	if auth.IsEnterprise(api.Hostname()) {
		return api.Host
	}
	return auth.NormalizeHostname(api.Hostname())
}

// tokenVariables returns the variables whose token may go to an API, in the order in which they are tried.
// As in gh, GH_TOKEN and GITHUB_TOKEN are for GitHub's own hosts, and another server must not learn them.
func tokenVariables(api *url.URL) []string {
	cloud := []string{"GH_TOKEN", "GITHUB_TOKEN"}
	enterprise := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	host := api.Hostname()
	switch {
	case !auth.IsEnterprise(host) && api.Scheme != "https":
		return nil
	case !auth.IsEnterprise(host):
		return cloud
	case host == "localhost", net.ParseIP(host).IsLoopback(), runsThisWorkflow(api):
		return append(enterprise, cloud...)
	}
	return enterprise
}

// runsThisWorkflow reports whether depgraph runs in a workflow of an API's own server, which issued the job's token.
func runsThisWorkflow(api *url.URL) bool {
	server, err := url.Parse(os.Getenv("GITHUB_SERVER_URL"))
	return err == nil && server.Host == api.Host && os.Getenv("GITHUB_ACTIONS") == "true"
}
