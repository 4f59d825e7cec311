//! The one walk over JSON.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    Object,
    Array,
    /// The end of either.
    Close,
    Key,
    String,
    /// A number, `true`, `false` or `null`.
    Scalar,
}

/// Each token with its place. Commas and colons are passed over.
pub(super) struct Tokens<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(json: &'a str) -> Self {
        Self { bytes: json.as_bytes(), at: 0 }
    }

    /// Call after an object or array has opened. It gives the offset after its end.
    pub(super) fn skip_container(&mut self) -> Option<usize> {
        let mut depth = 1_usize;
        while depth > 0 {
            match self.next()?.0 {
                Token::Object | Token::Array => depth += 1,
                Token::Close => depth -= 1,
                _ => {}
            }
        }
        Some(self.at)
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        self.at += self.bytes[self.at..].iter().take_while(|&&byte| skips(byte)).count();
    }

    fn skip_string(&mut self) -> Option<()> {
        loop {
            let at = self.at + memchr::memchr2(b'"', b'\\', self.bytes.get(self.at..)?)?;
            if self.bytes[at] == b'"' {
                self.at = at + 1;
                return Some(());
            }
            self.at = self.bytes.len().min(at + 2);
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = (Token, Range<usize>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.skip_while(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b':'));
        let start = self.at;
        let first = *self.bytes.get(start)?;
        self.at += 1;
        let token = match first {
            b'{' => Token::Object,
            b'[' => Token::Array,
            b'}' | b']' => Token::Close,
            b'"' => {
                self.skip_string()?;
                let is_key = self.bytes[self.at..].trim_ascii_start().starts_with(b":");
                if is_key { Token::Key } else { Token::String }
            }
            _ => {
                self.skip_while(|byte| !byte.is_ascii_whitespace() && !b",:[]{}\"".contains(&byte));
                Token::Scalar
            }
        };
        Some((token, start..self.at))
    }
}
