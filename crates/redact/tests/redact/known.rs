//! Known values, their encodings, and which variables give them.

use ttyward_redact::Redactor;

use crate::samples::{Random, base64};
use crate::{check, mask};

#[test]
fn plain_url_and_json() {
    check(
        &Redactor::default().known_value("a b/\"é?1").known_value("abc").known_value("wxyz"),
        &[
            "«a b/\"é?1»",
            "«a%20b%2F%22%C3%A9%3F1» «a+b%2f%22%c3%a9%3f1»",
            r#"«a b\/\"\u00e9?1»"#,
            "abc «wxyz»",
        ],
    );
}

#[test]
fn base64_leaves_no_digit_that_depends_on_the_value() {
    for (len, lead, width) in (20..23)
        .chain([200])
        .flat_map(|len| (0..60).flat_map(move |lead| [64, 76, 999].map(|width| (len, lead, width))))
    {
        let value = Random(lead as u64).fill(&format!("???~~~<a{len}>"));
        let standard = base64(format!("{}{value}...", ".".repeat(lead)).as_bytes());
        let own = lead * 8 / 6..((lead + value.len()) * 8).div_ceil(6);
        // Up to eight digits before a wrap are too few to recognise.
        let on_first_line = width - own.start % width;
        let from = own.start + if on_first_line <= 8 { on_first_line } else { 0 };
        for encoded in [standard.replace('+', "-").replace('/', "_"), standard] {
            let lines = encoded.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap());
            let text: String = lines.flat_map(|line| [line, "\n"]).collect();
            let secrets = Redactor::default().known_value(&value).find(&text);
            for digit in from..own.end {
                let at = (digit + digit / width) as u64;
                assert!(secrets.iter().any(|s| s.range.contains(&at)), "{digit} in {text}");
            }
        }
    }
}

#[test]
fn lines_of_a_value_and_a_value_cut_short() {
    let redactor = Redactor::default().known_value("{\n  first-line-1\n  second-line-2\n}");
    check(&redactor, &["{ «second-line-2» }\n«first-line-1»\n", "«second-li»", "second-li\n"]);
}

#[test]
fn which_variables_count() {
    let masked = |name: &str, value: &str, shown: &str| {
        let redactor = Redactor::default().environment([(name.into(), value.into())]);
        mask(&redactor, shown) != shown
    };
    let value = "dummy-0000-not-real";
    for name in ["DEMO_TOKEN", "PGPASSWORD", "SECRET_KEY_BASE", "STRIPE_KEY", "GH_PAT", "MYSQL_PWD"]
    {
        assert!(masked(name, value, value), "{name}");
    }
    for name in "SSH_AUTH_SOCK A_TOKEN_FILE AWS_ACCESS_KEY_ID GIT_AUTHOR_NAME PWD OLDPWD GPG_KEY \
        TOKENIZERS_PARALLELISM SECRET_NAME"
        .split(' ')
    {
        assert!(!masked(name, value, value), "{name}");
    }
    for value in ["a1-b2", "disabled", "123456789", "/run/secrets/a", "~/.token"] {
        assert!(!masked("DEMO_TOKEN", value, value), "{value}");
    }
    let url = "postgres://app:not%40real1@db.example/app";
    assert!(masked("DATABASE_URL", url, "not%40real1") && masked("DATABASE_URL", url, "not@real1"));
    assert!(!masked("DATABASE_URL", url, "db.example/app"));
}
