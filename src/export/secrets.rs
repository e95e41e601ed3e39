//! Finds credentials in log text, so that no export carries one.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub(super) const MASK: &str = "REDACTED";

/// The end of a key or a flag whose value is a credential.
const SECRET_KEY: &str = r"(?i-u:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|signature|authorization|cookie|(?:api|access|account|private|secret|certificate|encryption|license)[-_]?key|key[-_]?data)";
/// The credential itself: in quotes, which may be escaped or cut short, or else up to a separator.
const VALUE: &str = r#"(?:\\+"(?<escaped>[^"]*[^"\\])|"(?<quoted>(?:[^"\\]|\\.)+)|'(?<single>[^']+)|(?<bare>[^ \t\n"'\\&;,]+))"#;

type IsSecret = fn(&str) -> bool;

/// The first named group that matches is the credential, if `is_secret` agrees.
struct Rule {
    pattern: Regex,
    is_secret: IsSecret,
}

/// The store cuts long text short with `…`, so each rule must recognise a credential by its start alone.
static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let always: IsSecret = |_| true;
    let rules: [(&str, IsSecret); 16] = [
        // Private keys in PEM, and PEM in base64, as in a kubeconfig.
        (r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?<key>(?s:.+?))(?:-----END|$)", always),
        (r"(?<pem>LS0tLS1CRUdJTi[A-Za-z0-9+/=]*)", always),
        // JWTs, and the tokens of EKS, Google, OpenShift, k3s, Vault and GitHub.
        (r"(?<jwt>eyJ[A-Za-z0-9_=-]{4,}(?:\.[A-Za-z0-9_=-]+)*)", always),
        (
            r"(?<token>(?:k8s-aws-v1\.|ya29\.|sha256~|hv[sb]\.|gh[pousr]_|github_pat_)[A-Za-z0-9_.=-]{8,}|K10[0-9a-f]{16,}(?:::[^ \t\n\x22'\\]+)?)",
            always,
        ),
        // A bootstrap token. Its first part is a public id.
        (
            r"(?:^|[^A-Za-z0-9.-])[a-z0-9]{6}\.(?:(?<whole>[a-z0-9]{16})(?:$|[^A-Za-z0-9.-]|\.$|\. )|(?<cut>[a-z0-9]{6,16})…)",
            is_bootstrap_secret,
        ),
        (r#"(?i-u:bearer)(?: +|%20|\+)(?i-u:token:? +)?[\\"']*(?<token>[A-Za-z0-9._~+/=%-]+)"#, is_not_prose),
        (r"(?i-u:basic)(?: +|%20)(?<token>[A-Za-z0-9+/]{6,}={0,2})", is_not_a_word),
        // A password in a URL may hold any character, so it runs to the last `@`.
        (r#"://[^ \t\n/:@"]*:(?<password>[^ \t\n"]+)@"#, is_not_a_port),
        (r"://(?<token>[A-Za-z0-9_-]{20,})@", always),
        // A password without a URL scheme, as in MySQL's data source names. The first alternative skips a
        // user name such as `oidc:ada@example.org`.
        (
            r#"(?i-u:user(?:name)?)[ =:]+\\*"[^"]*|(?:^|[ \t\n"'=(\[])[A-Za-z0-9_.%-]+:(?<password>[^ \t\n"/][^ \t\n"]*)@(?:[^s]|s[^h]|sh[^a])"#,
            always,
        ),
        // A password of either form, cut short before its `@`. Digits after a dotted name are a port.
        (
            r#"(?:://[A-Za-z0-9_%-]*|(?:^|[ \t\n"'=(\[])[a-z0-9_%-]+):(?<password>[^ \t\n"/@][^ \t\n"@]*)…$"#,
            is_not_a_port,
        ),
        (r#"[a-z0-9]\.[a-z0-9-]+:(?<password>[^0-9 \t\n"/@][^ \t\n"@]*)…$"#, always),
        (
            r#"(?:[?&;]|%26|%3F|\\u0026)(?i-u:key|code|sig|auth|jwt|pass|session(?:_?id)?)=(?<value>[^ \t\n"'\\&;]+)"#,
            always,
        ),
        // `--token=x`, `password='x'`, `"token": "x"`, `BearerToken:x` and `--password x`.
        (&format!(r#"{SECRET_KEY}(?:=|%3D|\\*["'] ?: ?|:)\[?{VALUE}"#), is_not_prose),
        (&format!(r"--[A-Za-z-]*{SECRET_KEY} +{VALUE}"), is_not_prose),
        // Go's errors are chains such as `invalid token: expired`, where the next word is no value.
        (&format!(r"{SECRET_KEY}(?:: +| = ){VALUE}"), is_not_a_word),
    ];
    let rule = |(pattern, is_secret): (&str, _)| Rule {
        pattern: Regex::new(pattern).expect("the tests compile every pattern"),
        is_secret,
    };
    rules.map(rule).into()
});

/// `text` with [`MASK`] in place of each credential.
pub(super) fn masked(text: &str) -> Cow<'_, str> {
    RULES.iter().fold(Cow::Borrowed(text), |text, rule| {
        if !rule.pattern.is_match(&text) {
            return text;
        }
        rule.pattern.replace_all(&text, |found: &Captures<'_>| rule.mask(found)).into_owned().into()
    })
}

impl Rule {
    fn mask(&self, found: &Captures<'_>) -> String {
        let (whole, mut text) = (found.get_match(), found[0].to_owned());
        if let Some(secret) = found.iter().skip(1).flatten().next().filter(|it| (self.is_secret)(it.as_str()))
        {
            text.replace_range(secret.start() - whole.start()..secret.end() - whole.start(), MASK);
        }
        text
    }
}

/// Rules out a Kubernetes Event's name, which looks like a bootstrap token: its object's name, a dot, and a
/// time in sixteen hexadecimal digits.
fn is_bootstrap_secret(text: &str) -> bool {
    let is_event_suffix = text.starts_with('1') && text.bytes().take(16).all(|byte| byte.is_ascii_hexdigit());
    !is_event_suffix
}

/// Rules out ordinary words, as in `invalid bearer token`, and the scheme after `Authorization:`.
fn is_not_prose(text: &str) -> bool {
    let words =
        ["token", "tokens", "auth", "authentication", "authorization", "bearer", "basic", "realm=", "<nil>"];
    let word = text.trim_end_matches(['.', ']', '…']).split(' ').next().unwrap_or_default();
    !words.iter().any(|prose| word.eq_ignore_ascii_case(prose))
}

fn is_not_a_word(text: &str) -> bool {
    let word = text.trim_matches(['.', ':', '[', ']', '(', ')', '…']);
    word.len() > 20
        || !word
            .bytes()
            .enumerate()
            .all(|(at, byte)| byte.is_ascii_lowercase() || (at == 0 && byte.is_ascii_uppercase()))
}

/// Rules out a port that is followed by a path, as in `https://host:443/users/a@b`.
fn is_not_a_port(text: &str) -> bool {
    let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
    !(1..=5).contains(&(text.len() - rest.len())) || !rest.starts_with(['/', '?'])
}

#[cfg(test)]
mod tests {
    use super::masked;

    /// Each credential stands between `«` and `»`.
    const CASES: &[&str] = &[
        "Authorization: Bearer «s3cr3t-T0ken» was refused",
        "map[Authorization:[Bearer «opaquevalue»]]",
        r#"invalid bearer token "«abc123»""#,
        "Authorization: Basic «YWRhOnNlY3JldA==»",
        "got «eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln-_x».",
        "got «eyJhbGciOiJSUzI1»…",
        "joining with abcdef.«0123456789abcdef»",
        "joining with 07401b.«f395accd246ae52d», twice",
        "joining with 07401b.«f395accd24»…",
        r"-----BEGIN RSA PRIVATE KEY-----«\nMIIEow\nAB==\n»-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----« MIIEvQIBADANBg…»",
        "client-key-data «LS0tLS1CRUdJTiBSU0EgUFJJVkFURQ==»",
        "header «k8s-aws-v1.aHR0cHM6Ly9zdHM» and «sha256~Zm9vYmFyYmF6»",
        "«K10aabbccddeeff00112233::server:0a1b2c» is wrong",
        "dial postgres://kine:«p@ss/w0rd:é»@db.internal:5432/k3s failed",
        "redis://:«hunter»@cache",
        "postgres://kine:«12345»@db",
        "dial postgres://kine:«hunt»…",
        "dial postgres://ada.l:«hu/nt»…",
        "https://«0123456789abcdef01234567»@git.example.com/a",
        "open kine:«hunter»@tcp(db:3306)/k3s",
        "as user:«password»@host",
        "host=db user=kine password=«hunter» dbname=k3s",
        "host=db password='«two words»' dbname=k3s",
        r#"Post "https://hook/check?token=«abc»&timeout=10s&sig=«a%2Fb»": EOF"#,
        "GET /x?api_key=«abc»&X-Amz-Signature=«00ff»&access_token=«abc»",
        r#"--token=«abc» --oidc-client-secret «abc» --db-password="«a b»""#,
        r#"body {"password": "«a\"b»", "n": 1} and {\"token\":\"«abc»\"}"#,
        r#"rest.Config{Password:«abc», BearerToken:"«abc»"}"#,
        "password: «hunter2»",
    ];

    #[test]
    fn masks_each_credential_and_nothing_around_it() {
        for case in CASES {
            let pieces = case.split(['«', '»']).enumerate();
            let expected =
                String::from_iter(pieces.map(|(at, text)| if at % 2 == 0 { text } else { "REDACTED" }));
            assert_eq!(masked(&case.replace(['«', '»'], "")), expected);
        }
    }

    #[test]
    fn leaves_what_only_sounds_like_one() {
        for text in [
            "Unable to authenticate the request: [invalid bearer token, service account token has expired]",
            "failed to get token: context deadline exceeded",
            r#"secrets "db-password" not found; basic validation failed"#,
            r#"User "oidc:ada@example.org" cannot list"#,
            "pull registry.example.com/app:v1@sha256:0a1b and app:v1@sha256:0a1b",
            "https://10.0.0.1:6443/apis/user.openshift.io/v1/users/ada@example.org",
            "pkg/mod/k8s.io/client-go@v0.28.3/tools/cache/reflector.go:229: watch ended",
            "dial tcp 172.30.0.1:44…",
            "events node01.17a8b9c0d1e2f3a4",
            "--token-auth-file=/etc/tokens.csv --tls-private-key-file=/etc/key.pem",
            "system:serviceaccount:kube-system:token-cleaner",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
