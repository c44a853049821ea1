package secret

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// In these tests «» mark what must be hidden, and all else must stay. Every secret is made up.
var marked = regexp.MustCompile(`«[^»]*»`)

func check(t rapid.TB, example string) {
	t.Helper()
	text := strings.NewReplacer("«", "", "»", "").Replace(example)
	want := marked.ReplaceAllStringFunc(example, func(secret string) string {
		return strings.Repeat("*", len(secret)-len("«»"))
	})
	got := []byte(text)
	if changed := Mask(got); string(got) != want || changed != (text != want) {
		t.Errorf("changed: %v\n got %q\nwant %q", changed, got, want)
	}
	if Mask(got) || MaskString(text) != want {
		t.Errorf("%q changes when masked again, or as a string", text)
	}
}

func TestMask(t *testing.T) {
	filler := strings.Repeat("Ab3", 12)
	for _, example := range []string{
		"no answer from postgres://«admin:hunter2»@db.example/prod.",
		"redis://«:hunter2»@cache:6379 and amqp://«u:p»@a,mongodb+srv://«u:p»@b",
		"Updating git repository `https://«sesame»@git.example/a/b`",
		"mysql://«root:p@ss@word»@db/x@1", "postgres://«admin:pa/ss#w?rd»@db", "postgres://«admin:it's»@db",
		"(https://api.example/v1?page=2&access_token=«a.b-c»&sig=«x%2B»)", "GET /cb?code=«abc» HTTP/1.1",
		"https://s3.example/o?X-Amz-Credential=«a/b»&X-Amz-Signature=«0f»&X-Amz-Date=1",
		"host=db user=me password=«hunter2» dbname=x", `"-e" "CARGO_REGISTRY_TOKEN=«abc»" "API_KEY=" "cargo"`,
		`export PGPASSWORD="«two words»"`, `{"env":"SECRET=\"«abc»\""}`, "Server=a;Pwd=«abc»;",
		"> Authorization: Basic «dTpw»\n", `{"authorization": "Bearer «abc.def»"}`, "AUTHORIZATION: token «abc»",
		"sent Bearer «" + filler + "/x==» twice",
		"token ghp_«" + filler + "».", "\x1b[31mghs_«" + filler + "»\x1b[0m", `a\nnpm_«` + filler + "»", "%3Ahf_«" + filler + "»",
		"sent eyJ«hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln».",
		"[stdout] -----BEGIN RSA PRIVATE KEY-----\n[stdout] «" + filler + "»\n[stdout] «Ab==»\n-----END RSA PRIVATE KEY-----\n" + filler,
		"-----BEGIN PRIVATE KEY-----\n«" + filler + filler + "»\n --> registry/src/index/leaf",

		// None of these is a secret.
		"registry+https://github.com/rust-lang/crates.io-index#serde@1.0.0", "sparse+http://127.0.0.1:8080/index/#leaf@1.0.0",
		"http://[::1]:80/a@b", "path+file:///C:/w#app@0.1.0", "git+ssh://git@host/a.git", "docker://rust:1.80@sha256:00",
		"see https://a.example or mail me@a.example", `["https://a.example","me@b"]`, "PWD=/w key=value code=E0308 if token==x",
		"Compiling sk-a-crate-with-a-name-that-goes-on-and-on v1.0.0", "test hf_hub_downloads_a_model_and_then_some ... ok",
		"_ZN4task5specious" + filler, "authorization: denied", "-----BEGIN PUBLIC KEY-----\n" + filler + "\n-----END PUBLIC KEY-----",
	} {
		check(t, example)
	}
}

func TestANameHidesItsValueInEverySyntax(t *testing.T) {
	names := []string{"password", "DB_PASS", "token", "X-Api-Key", "clientSecret", "AWS_SECRET_ACCESS_KEY", "STRIPE_KEY",
		"SECRET_KEY_BASE", "API_TOKEN_STAGING", "db.passwd", "GH_PAT", "Authorization", "auth", "private_key_2"}
	forms := []string{
		"NAME=V", "export NAME='V'", "NAME: V", "NAME: V # for now", "NAME: 'V'", "NAME:V", "NAME: |\n  V\nnext: 1",
		"NAME = V", `NAME    = "V"`, `NAME := "V"`, `"NAME" => "V",`, `env["NAME"] = "V"`,
		`{"NAME":"V","a":"b"}`, `{"NAME": ["V", "V"], "a": "b"}`, `"{\"NAME\": \"V\"}"`, `{'NAME': 'V'}`,
		`Config { NAME: "V", port: 1 }`, `Config { NAME: Some("V") }`, `NAME: b"V"`, `NAME: String::from("V"),`,
		"NAME: Some(\n[INFO] [stdout]     Secret(\n[INFO] [stdout]         \"V\",\n", "{User:me NAME:V}",
		"- name: NAME\n  value: V", `{"name": "NAME", "value": "V"}`, `[("NAME", "V")]`, `NAME("V")`,
		"\x1b[3mNAME\x1b[0m\x1b[2m=\x1b[0m\"V\"", `first\nNAME: V\nlast`, `12 |     let NAME = "V";`, "3 | NAME = V\n",
		`const NAME: &str = "V";`, `4 | static NAME: &'static [u8; 9] = b"V";`, `let NAME: Option<String> = Some("V");`,
		"-H 'NAME: V' -v", "> NAME: Bearer V\r\n",
		"run --NAME V -v", "--NAME=V", `--NAME "V"`, `"--NAME" "V"`, `["--NAME", "V"]`, "<NAME>V</NAME>",
	}
	for _, name := range names {
		for _, form := range forms {
			example := strings.NewReplacer("NAME", name, "V", "«made7up9x»").Replace(form)
			for _, prefix := range []string{"", " ", "no answer with ", "2026-06-08T03:00:00.0000000Z "} {
				check(t, prefix+example)
			}
		}
	}
}

func TestValuesOfEveryKind(t *testing.T) {
	for _, example := range []string{
		"password: «letmein»", "password: «123456»", "password: «p@ss(w0rd)!»", "DB_PASS: «letmein»", "DB_PASS=«a&b<c»",
		"  passphrase: «correct horse battery»\n", "token: «abcdefghijkl»", `"token": "«abc»"`, `pass: "«abc»"`,
		`password: "«say \"hi\" twice»", user: "me"`, `Password("«letmein»")`, "Password(\n    \"«letmein»\",\n)",
		`<add key="password" value="«abc»"/>`, `secret = """«abc»"""`, `{"key": "«made7up9x»"}`, "DB_PW=«abc»",
		"sent Bearer «made7up9x»", "session_id=«made7up9x»",
		"API key: «abcdef»", "cannot parse `password: «hunter2»`", "the password is «hunter2».", "invalid token: «made7up9x»", "invalid token `«made7up9x»`",
		"secret: [«1, 22, 3, 4, 5, 6, 7, 8»]", "token=«" + strings.Repeat("x", 999) + "»&page=2", "aws_secret_access_key = «/Ab3+x/Yz9»",
		"Cookie: «a=b; sid=c»\n", "Authorization: «cargo-sends-no-scheme»", `{"auth": "«dXNlcjpwYXNz»"}`,
		"curl -sS https://a.example -u me:«letmein» -v", `"curl" "--user" "me:«letmein»"`, "mysql -u root -p«letmein» db",
		"sshpass -p «letmein» ssh", "docker login -u me -p «letmein» a.example", "podman login -p «letmein»", "redis-cli -a «letmein» ping",
		"password: «Hunter2x9Qz7» user = bob", "Authorization: Basic «dXNlcjpwYXNz» retries = 3",
		"+ echo «letmein» | docker login --password-stdin", `printf '%s' "«made7up9x»" | gh auth login --with-token`,
		"machine a.example login me password «letmein»", "::add-mask::«letmein»", "cargo login «made7up9x»",
		"https://hooks.slack.com/services/T0/B0/«abcdefghijklmnopqrstuvwx».", "https://discord.com/api/webhooks/1234/«made7up9x»",
		"https://acme.webhook.office.com/«webhookb2»/«made7up9x»", "https://chat.example/hooks/«made7up9x»",
		"SLACK_WEBHOOK_URL=«https://a.example/x»", "https://api.telegram.org/bot«1234:made7up9x/getMe»",
		"-----BEGIN PGP PRIVATE KEY BLOCK-----\n«Ab3Ab3Ab3Ab3Ab3Ab3»\n-----END PGP PRIVATE KEY BLOCK-----",
		`"private_key": "-----BEGIN PRIVATE KEY-----\«nAb3Ab3Ab3Ab3Ab3Ab3»\n-----END PRIVATE KEY-----"`,
	} {
		check(t, example)
	}
}

func TestOrdinaryTextSurvives(t *testing.T) {
	for _, text := range []string{
		"error: expected token: `,`", "expected token: identifier", "error: unexpected token: Utf8String", `unexpected token: "foo"`,
		`UnexpectedToken("utf8mb4")`, `Spanned { token: Semicolon, at: 3 }`, `token: Ident("foo")`, `Token("if")`, `token: "+"`,
		"paren_token: Paren, colon_token: Some(Colon)", "token: eof", "invalid token: unterminated string literal", `eos_token: "</s>"`,
		"225 |     pub eq_token: Option<Token![=]>,", "12 |     password: input2,", "12 +     let secret = other;", "7 |     let secret = sha256(x)",
		"\x1b[94m12\x1b[0m \x1b[94m|\x1b[0m     password: input,", `9 | let password = env::var("DB")?;`, `prompt("Password: ")?;`,
		`println!("token={} secret: {secret:?}", "a")`, "the trait bound `Password: Serialize` is not satisfied",
		"fn log_in(password: &str, secret: Vec<u8>, api_key: String)", "Config { password: None, secret: Secret { len: 3 } }",
		"failed to select a version for the requirement `jsonwebtoken = \"^9.3\"`", `secret = "0.4.1-rc1"`, `cookie = ">=0.16, <0.19"`,
		"Compiling api-key v1.0.0-beta1", "--extern secret=/w/target/libsecret-0a1b.rmeta", `"features":["secret","sha256x"]`,
		"test auth::password::sha256 ... ok", "FAIL [ 0.1s] app-secret hashes_sha256", "INFO app::secret: rotated", "PASS: test1234",
		"test result: ok. 3 passed; pass=3", "--> src/token.rs:12:5", "/usr/bin/passwd: killed", "render_pass: main",
		"GITHUB_TOKEN: NotPresent", "DB_PASSWORD: environment variable not found", "cannot read password: stream closed",
		`MissingCredentials("set one up")`, `read_password("prompt")`, "password: ${{ secrets.DB }}", "TOKEN=$TOKEN", "token: ***", "secret: [REDACTED]",
		"unexpected argument '--token' found", "pass --token to log in", "--password <PASSWORD>", "--password --verbose", "--password-stdin a1b2c3d4",
		"Cache Key: v0-rust-a1b2c3", "shared-key: linux64", "  key: Linux-cargo-a1b2c3", `public_key: "a1b2c3d4"`, "TOKEN_FILE=a1b2c3d4", "token_url: https://a.example/oauth2",
		"persist-credentials: true", "CARGO_FEATURE_SECRET=1", "exit code: 101", `"credential.helper="`, "fn f() -> Option<Secret> { a1b2c3 }",
		"cargo test -p mysql -psqlite", "curl -u me https://a.example", "mysql -p db", "https://github.com/a/webhooks/commit/a1b2c3d4",
		`echo "$TOKEN" | docker login --password-stdin`, "cat key.txt | docker login --password-stdin", "let password: String = input2;",
		"echo started | tee login.log",
		"run `cargo login` first", "src/hooks/use_state2.rs",
	} {
		check(t, text)
	}
}

// The tokens are written out, so that one whose shape is dropped from the table fails.
func TestIssuersTokens(t *testing.T) {
	for prefix, length := range map[string]int{
		"cio": 32, "ghp_": 36, "gho_": 36, "ghu_": 36, "ghs_": 36, "ghr_": 36, "github_pat_": 82, "glpat-": 20, "npm_": 36,
		"pypi-AgE": 60, "dckr_pat_": 27, "hf_": 34, "AKIA": 16, "AIza": 35, "GOCSPX-": 28, "xoxb-": 40, "sk_live_": 24,
		"sk-ant-": 90, "sk-": 48, "AGE-SECRET-KEY-": 59, "eyJ": 60,
	} {
		check(t, "it printed "+prefix+"«"+strings.Repeat("A1", length)[:length]+"» and stopped")
	}
}

// No log of the corpus holds a secret.
func TestRealLogsSurvive(t *testing.T) {
	corpus := os.Getenv("DEPGRAPH_CORPUS")
	if corpus == "" {
		t.Skip("DEPGRAPH_CORPUS is not set")
	}
	err := filepath.WalkDir(corpus, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".txt", ".log", ".lock"}, filepath.Ext(path)) {
			return err
		}
		text, err := os.ReadFile(path) //nolint:gosec // the corpus is the developer's own
		masked := bytes.Clone(text)
		Mask(masked)
		for line := range bytes.Lines(text) {
			if !bytes.HasPrefix(masked, line) {
				t.Errorf("%s: %q became %q", path, line, masked[:len(line)])
			}
			masked = masked[len(line):]
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

// The search strides, so it must be tried at every offset.
func TestEveryShapeAtEveryOffset(t *testing.T) {
	for _, s := range shapes {
		for _, prefix := range s.prefixes {
			body := strings.Repeat("A", s.least)
			if s.body['-'] {
				body = strings.Repeat("A-", s.least)[:s.least]
			}
			for offset := range 2 * stride {
				check(t, strings.Repeat(" ", offset)+prefix+"«"+body+"»")
				check(t, "a_long_name_of_something:"+strings.Repeat(":", offset)+prefix+"«"+body+"»\n")
				check(t, strings.Repeat(" ", offset)+prefix+body[1:])
			}
		}
	}
}

func TestKeywordsAtEveryOffset(t *testing.T) {
	for _, example := range []string{"pwd=«a1b2c3»", "A_KEY: «a1b2c3»", `Secret("«a»")`, "?sig=«a»", "curl -u a:«b»"} {
		for offset := range 2 * block {
			check(t, strings.Repeat(" ", offset)+example)
			check(t, strings.Repeat(" ", offset)+example+strings.Repeat("\n", 2*block))
		}
	}
}

func TestOnlyStarsAreWrittenAndLinesStay(t *testing.T) {
	pieces := []string{"://", "@", ":", "/", "=", "?", "token", "\n", "\r", " ", `"`, `\`, "ghp_", "eyJ", "Authorization: ", "Bearer ",
		"PRIVATE KEY-----", "-----END", strings.Repeat("a", 20), "é", "password", "--", "'", "(", "[", ",", "|", "<", ">",
		"</", "\x1b[0m", "`", "a1", "_", "key", "Cookie", "curl -u ", "https://hooks.a/", "value"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		for i, c := range []byte(MaskString(text)) {
			if c != text[i] && (c != '*' || text[i] < ' ') {
				t.Fatalf("%q became %q", text, MaskString(text))
			}
		}
	})
}

func BenchmarkMask(b *testing.B) {
	log, err := os.ReadFile("../../testdata/gpu/sample-cuda.txt")
	if err != nil {
		b.Fatal(err)
	}
	for name, text := range map[string][]byte{
		"log":       log,
		"command":   bytes.Repeat([]byte(`"-e" "CARGO_HOME=/opt/cargo" "-e" "RUSTFLAGS=--cap-lints=warn" "`+strings.Repeat("0c7e", 16)+"\"\n"), 100),
		"compiling": bytes.Repeat([]byte("[INFO] [stderr]    Compiling proc-macro2 v1.0.106\n"), 200),
		"ats":       bytes.Repeat([]byte("a@"), 1<<19),
		"equals":    bytes.Repeat([]byte("token="), 1<<17),
		"fields":    bytes.Repeat([]byte("token: eof "), 1<<16),
		"commands":  bytes.Repeat([]byte("curl "), 1<<14),
		"one-word":  bytes.Repeat([]byte("sk-"), 1<<18),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Mask(text)
			}
		})
	}
}

func TestCargosHintToRerunDoesNotExcuseAPassword(t *testing.T) {
	const hint = "error: test failed, to rerun pass `--lib`"
	for text, want := range map[string]string{hint: hint, "RERUN_PASS=hunter2": "RERUN_PASS=*******"} {
		if got := MaskString(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAVariablesValueIsHiddenWhereverItIsPrinted(t *testing.T) {
	environment := []string{
		"LICENCE=made7up9x", "PHRASE=correct horse battery", "SIGNING_KEY=Ab3Ab3Ab3\n\nCd4Cd4Cd4\n",
		"PGPASSWORD=postgres", "HOST=runner12", "SSL_DIR=/opt/ssl3", "MODE=release", "TOKEN=",
	}
	text := []byte("made7up9x, correct horse battery, Ab3Ab3Ab3\nCd4Cd4Cd4, postgres on runner12 in /opt/ssl3 for release")
	MaskVariables(text, environment, []string{"LICENCE", "PHRASE", "SSL_DIR", "MODE"})
	if want := "*********, *********************, *********\n*********, postgres on runner12 in /opt/ssl3 for release"; string(text) != want {
		t.Errorf("got %q", text)
	}
}
