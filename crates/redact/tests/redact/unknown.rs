//! Tokens of vendors that no format names, and the ids that look most like them.

use ttyward_redact::Redactor;

use crate::mask;
use crate::samples::Random;

/// In how many of 2,000 texts of this form something is masked, and in how many all of it.
fn masked(form: &str) -> (usize, usize) {
    let texts = (0..2000).map(|seed| format!("got {} here\n", Random(seed).fill(form)));
    let results = Vec::from_iter(texts.map(|text| mask(&Redactor::default(), &text)));
    let count = |is_counted: fn(&&String) -> bool| results.iter().filter(is_counted).count();
    (count(|text| text.contains('█')), count(|text| *text == "got █ here\n"))
}

#[test]
fn a_prefix_and_a_long_random_body_is_a_token() {
    let forms = [
        "acme_<a32>",
        "zq-<a48>",
        "acme_live_<a24>",
        "ACME-<a40>",
        "zq_<h40>",
        "sk-sp-Qx7<h32>.Zk2<h32>",
    ];
    for form in forms {
        let (_, whole) = masked(form);
        assert!(whole >= 1900, "{whole} of {form}");
    }
}

#[test]
fn ids_and_digests_stay() {
    let forms = [
        "<h40>",
        "<h64>",
        "<h8>-<h4>-<h4>-<h4>-<h12>",
        "sha256:<h64>",
        "sha512-<a86>==",
        "h1:<a43>=",
        "main-<h40>",
        "build_<h40>",
        "docker-<h64>.scope",
        "req_<a32>",
        "chatcmpl-<a29>",
        "pi_<a24>",
        "pk_live_<a40>",
        "\"request_id\": \"acme_<a32>\"",
        "next_page=acme_<a32>",
        "assets/index-<a32>.js",
        "index-<a32>.js",
        "lint-v6-X64-Linux-<h64>",
        "web-<h10>-<h5>",
        "test_ReadsUtf8FromHttp2StreamWith404Status",
    ];
    for form in forms {
        assert_eq!(masked(form).0, 0, "{form}");
    }
}
