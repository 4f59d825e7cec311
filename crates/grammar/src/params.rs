//! The numeric parameters of a control sequence.

/// Parameters separated by `;`. A sequence with none has one empty parameter.
#[derive(Clone)]
pub struct Params<'a>(Option<&'a [u8]>);

impl std::fmt::Debug for Params<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Params").finish_non_exhaustive()
    }
}

impl<'a> Params<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(Some(bytes))
    }
}

impl<'a> Iterator for Params<'a> {
    type Item = Param<'a>;

    #[inline]
    fn next(&mut self) -> Option<Param<'a>> {
        let rest = self.0?;
        let end = rest.iter().position(|&byte| byte == b';').unwrap_or(rest.len());
        self.0 = rest.get(end + 1..);
        Some(Param(&rest[..end]))
    }
}

/// One parameter. An empty number reads as 0, and a large one as `u16::MAX`.
#[derive(Clone, Copy)]
pub struct Param<'a>(&'a [u8]);

impl std::fmt::Debug for Param<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Param").finish_non_exhaustive()
    }
}

impl<'a> Param<'a> {
    /// The number before any `:`.
    #[inline]
    pub fn value(self) -> u16 {
        number(self.0)
    }

    /// The numbers after each `:`.
    #[inline]
    pub fn subparams(self) -> impl Iterator<Item = u16> + 'a {
        self.0.split(|&byte| byte == b':').skip(1).map(number)
    }
}

#[inline]
fn number(bytes: &[u8]) -> u16 {
    bytes.iter().copied().take_while(u8::is_ascii_digit).fold(0, push_digit)
}

#[inline]
pub(crate) fn push_digit(number: u16, digit: u8) -> u16 {
    number.saturating_mul(10).saturating_add(u16::from(digit - b'0'))
}
