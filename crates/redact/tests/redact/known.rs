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

#[test]
fn as_shells_markup_and_reprs_print_it() {
    check(
        &Redactor::default().known_value("dummy7'not\"&$real<9").known_value("pässwort-1"),
        &[
            r#"+ : '«dummy7'\''not"&$real<9»'"#,
            r#"'«dummy7'"'"'not"&$real<9»'"#,
            r#"declare -- X="«dummy7'not\"&\$real<9»""#,
            r#"«dummy7\'not\"\&\$real\<9»"#,
            r#"KeyError: '«dummy7\'not"&$real<9»'"#,
            "<a>«dummy7&#x27;not&quot;&amp;$real&lt;9»</a> «dummy7'not\"&amp;$real&lt;9»",
            "VALUES ('«dummy7''not\"&$real<9»')",
            r"b'«p\xc3\xa4sswort-1»' $'«p\303\244sswort-1»'",
        ],
    );
}

#[test]
fn wrapped_at_any_column() {
    let value = "dummy-0000-not-real-1111-abcd-2222";
    let redactor = Redactor::default().known_value(value);
    for at in 1..value.len() {
        let (head, tail) = value.split_at(at);
        // Less than eight bytes of a start could be anything.
        let head = if at < 8 { head.into() } else { format!("«{head}»") };
        let cases = [
            format!("with {head}\n«{tail}» today\n"),
            format!("│ with {head} │\n│ «{tail}» today │\n"),
        ];
        check(&redactor, &cases.each_ref().map(String::as_str));
    }
    check(&redactor, &["a «dummy-0000-n»\n  «ot-real-1111»\n  «-abcd-2222» b\n"]);
    let words = Redactor::default().known_value("correct-horse-battery-staple");
    check(&words, &["«correct-horse-bat»\n«tery-staple»\n", "correct-horse\n"]);
}

#[test]
fn shortened() {
    let token = Random(1).fill("sk-ant-api03-<a20>");
    check(
        &Redactor::default().known_value("dummy-0000-not-real-1111-abcd-2222").known_value(&token),
        &[
            "«dummy-0000-not-real-1111-abcd» ...\n",
            "assert '«dummy-0000-no»...«111-abcd-2222»' == ''\n",
            "«dummy-00»… and …«bcd-2222» and dummy... and ****2222\n",
            "keys begin with sk-ant-api03-...\n",
        ],
    );
}

#[test]
fn a_field_of_json() {
    let json = r#"{"user":"app-server-1","pw":"dummy-0000-not-real","other":["Zx81kLq0Pw7mVb2N"]}"#;
    let known = |name: &str| Redactor::default().environment([(name.into(), json.into())]);
    check(&known("APP_CREDENTIALS"), &["app-server-1 «dummy-0000-not-real» «Zx81kLq0Pw7mVb2N»"]);
    check(&known("APP_SERVICES"), &["app-server-1 «dummy-0000-not-real» Zx81kLq0Pw7mVb2N"]);
}

#[test]
fn words_inside_a_longer_word_stay() {
    check(
        &Redactor::default().known_value("test_user").known_value("hunter22"),
        &[
            "tests/test_users.py latest_user my_test_user_1",
            "as «test_user», -p«test_user»",
            "x«hunter22»y",
        ],
    );
}

#[test]
fn each_form_of_a_value_has_its_fingerprint() {
    let redactor = Redactor::default().known_value("dummy7&not-real9");
    let text = "TOKEN=dummy7&not-real9\ndummy7&amp;not-real9 dummy7%26not-real9\nTOKEN=other-1\n";
    let prints = Vec::from_iter(redactor.find(text).iter().map(|secret| secret.fingerprint));
    assert!(prints.len() == 4 && prints[..3] == [prints[0]; 3] && prints[3] != prints[0]);
}

#[test]
fn a_part_of_a_value_is_not_the_same_secret() {
    let redactor = Redactor::default().known_value("aB3dE5gH7jK9mN1pQ2rS");
    let found = redactor.find("aB3dE5gH7jK9mN1pQ2rS aB3dE5gH7jK9mN1pQ2r aB3dE5gH7jK9mN1pQ2rS\n");
    let [whole, part, again] = [0, 1, 2].map(|at| found[at].fingerprint);
    assert!(whole == again && whole != part);
}

#[test]
fn the_password_of_a_connection_string_is_known() {
    for value in ["Server=a;Password=Vq7mZt2xKw9r;", "jdbc:mysql://h/a?password=Vq7mZt2xKw9r"] {
        let redactor = Redactor::default().environment([("DB".into(), value.into())]);
        check(&redactor, &["got «Vq7mZt2xKw9r» here"]);
    }
}
