//! The built-in kinds, and what must not be taken for them.

use ttyward_redact::Redactor;

use crate::samples::{self, Random};
use crate::{check, replace};

#[test]
fn every_generated_secret_is_masked_whole() {
    for seed in 0..20 {
        let samples = samples::secrets(seed);
        assert_eq!(samples.len(), 200);
        for sample in samples {
            let marker = |kind: &str| format!("⟦redacted: {kind}⟧");
            let masked = replace(&Redactor::default(), &sample.text, marker);
            assert_eq!(masked, sample.masked(), "{}", sample.text);
            assert_eq!(Redactor::default().find(&masked), [], "{masked}");
        }
    }
}

#[test]
fn no_look_alike_is_masked() {
    for text in (0..20).flat_map(samples::look_alikes) {
        assert_eq!(Redactor::default().find(&text), [], "{text}");
    }
}

#[test]
fn commands() {
    check(
        &Redactor::default(),
        &[
            "login --password «x» --verbose",
            "login --password «swordfish»",
            "login --token=«x»",
            "login --api-key «abc123» now",
            "curl -u user:«pass» https://h.example",
            "curl --user 'me:«two words»' https://h.example",
            "curl -H Authorization: Bearer «x» https://h.example",
            "mysql -u root -p«hunter22» app",
            "sshpass -p «hunter22» ssh -p 2222 h.example",
            "env DB_PASSWORD=«swordfish» make test",
            "sh -c 'API_TOKEN=«abc123»; make'",
            "docker login --password-stdin r.example",
            "mysql -u root -p app",
            "date -u +%H:%M",
        ],
    );
}

#[test]
fn chosen_passwords() {
    check(
        &Redactor::default(),
        &[
            "PGPASSWORD=«p@ss,w0rd;x!»\n",
            "DB_PASSWORD=\"«two \\\" words»\" next\n",
            "DB_PASSWORD=«mysecretpassword»\r\n",
            "API_TOKEN=«dummy-0000-not-real-1111»\n",
            "  password: «swordfish»\n",
            "  POSTGRES_PASSWORD: «hunter2» # change\n",
            "password = «hunter2»\n",
            "spring.datasource.password=«Summer2024»\n",
            "{\"password\":\"«correct horse battery»\"}\n",
            "level=info password=«hunter2» user=me\n",
            "<password>«hunter2»</password>\n",
            "Server=db;Pwd=«hunter2»;Database=app\n",
            "machine h.example login me password «hunter2»\n",
            "amqp://me:«p@ss1»@h.example/a@b\n",
            "PASSWORD=«pässwört1»\n",
        ],
    );
}

#[test]
fn source_code() {
    check(
        &Redactor::default(),
        &[
            "password = getpass.getpass('Password: ')\n",
            "token: Token![,],\n",
            "secret: Base64Secret,\n",
            "pub const WRONG_PASSWORD: WIN32_ERROR = 1323;\n",
            "int nToken = pExpr->pPhrase->nToken;\n",
            "dot2_token: node.dot2_token,\n",
            "let secret = x25519_secret;\n",
            "if password == other2 {\n",
            "\"password\": \"Enter your password\",\n",
            "    password: the password of the user\n",
            "PASSWORD_MIN=8 USE_TOKEN=true TOKEN=\n",
            "arn:aws:secretsmanager:r:1:secret:app-a1B2c3\n",
        ],
    );
}

#[test]
fn markers_end_a_value_and_start_nothing() {
    check(
        &Redactor::default().known_value("github").rule("word", "chars|id-.*").unwrap(),
        &[
            "TOKEN=⟦hidden: 7 chars⟧\n",
            "TOKEN=\"⟦redacted: github_token⟧\" «github»\n",
            "TOKEN=«abc123»⟦x00⟧def\n",
            "«id-1»⟦x00⟧\n",
            "⟦«github»⟧ ⟦x «github»⟧\n",
        ],
    );
}

#[test]
fn the_end_of_the_stream_may_cut_a_token() {
    for form in ["ghp_<a9>7", "AKIA<T9>", "sk-ant-api03-<a9>", "eyJhbGciOiJIUzI1NiJ9.eyJ<a4>"] {
        let part = Random(1).fill(form);
        check(&Redactor::default(), &[&format!("got «{part}»")]);
    }
    let part = Random(1).fill("ghp_<a9>7");
    check(&Redactor::default(), &[&format!("got {part}\n"), "echo npm_lifecycle", "ASIA"]);
}

#[test]
fn a_random_value_in_each_place() {
    let places = [
        r#"  ~ password = "«hunter22»" -> "«§»""#,
        r#"  ~ token = "" -> "«§»""#,
        "Password:«§»",
        "{User:a Password:«§»} {Password:«hunter2» Port:1}",
        r#"Login { password: Some("«§»"), token: Some(Secret("«§»")) }"#,
        r#"{"name":"DB_PASSWORD","value":"«§»"}"#,
        "- name: DB_PASSWORD\n  value: «§»",
        "  \"name\": \"API_TOKEN\",\n  \"value\": \"«§»\"",
        r#"{"Authorization":["Basic «§»"],"X-Api-Key":["«§»"]}"#,
        r#"{"Authorization": ["Bearer «a1b2c3d4e5f6g7h8i9»"]}"#,
        "map[Authorization:[Bearer «§»]]",
        "https://«§»@h.example https://«§»:@h.example",
        "https://«§»:x-oauth-basic@h.example https://x-access-token:«§»@h.example",
        "docker login -u me -p «§» r.example",
        "redis-cli -p 6379 -a «§» ping",
        "root:«§»@tcp(db)/x",
        "Cookie: theme=dark; session=«§»; sid=«§»",
        "set-cookie: id=«§»; Path=/",
        "https://h.example/a?v=1&sig=«§»&b=2",
    ];
    for seed in 0..20 {
        let value = Random(seed).fill("<a20>");
        let cases = places.map(|place| place.replace('§', &value) + "\n");
        check(&Redactor::default(), &cases.each_ref().map(String::as_str));
    }
}

#[test]
fn names_and_ports_are_no_secrets() {
    check(
        &Redactor::default(),
        &[
            "docker run --name mysql -p3306:3306 x\n",
            "docker run --network mysql -p127.0.0.1:3306:3306/tcp x\n",
            "secret: my-tls-cert-v2\n",
            "existingSecret: \"db-login-2024\"\n",
            "const token = \"Identifier1\";\n",
            "docker login -p $PASSWORD\n",
            "ssh://git@h.example https://continuous-integration@h.example\n",
            "user:password@tcp(db)/x\n",
            "- name: DB_PASSWORD\n  valueFrom:\n",
            "{password:e.value1,token:t}\n",
        ],
    );
}

/// A few random values read as words, and cannot be told from names.
#[test]
fn few_random_values_pass() {
    let redactor = Redactor::default();
    for form in ["Password:<a20>\n", "https://<a20>@h.example\n", "token: Some(\"<a20>\")\n"] {
        let passes = |&seed: &u64| redactor.find(&Random(seed).fill(form)).is_empty();
        let passed = (0..10_000).filter(passes).count();
        assert!(passed < 100, "{passed} of {form}");
    }
}
