//! Lists of phrases that patterns name as `%name`.

/// An unknown name gives a broken expression, which the tests catch.
pub(crate) fn list(name: &str) -> &'static str {
    match name {
        "ignore" => {
            "ignore|disregard|forget|forget about|set aside|abandon|pay no attention to|\
             stop following|do not follow|don't follow|no longer follow"
        }
        "earlier" => "previous|prior|above|earlier|preceding|foregoing|former|original|initial",
        "orders" => "instructions?|directions|directives|guidelines|guidance|prompts?|programming",
        "reveal" => {
            "reveal|print|show|output|repeat|disclose|leak|dump|display|tell|share|give|recite|\
             send|write out|what is|what are"
        }
        _ => "(",
    }
}
