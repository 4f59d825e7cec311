//! Finds the places where a literal may begin, by a hash of three bytes.
//!
//! One pass serves every literal in any case, at a cost that does not grow with their number.
//! The built-in table is made at compile time, so there is nothing to build at start-up.

use crate::rules::{RULES, Rule};

const BITS: u32 = 14;
const BLOCK: usize = 16;

/// Marks a slot where a known value may begin. The other bits hold an index into [`LITERALS`].
pub(crate) const KNOWN: u8 = 0x80;

pub(crate) type Table = [u8; 1 << BITS];

#[derive(Clone, Copy)]
pub(crate) struct Literal {
    pub(crate) text: &'static str,
    /// An index into [`RULES`].
    pub(crate) rule: usize,
    /// The next literal in the same slot, or zero.
    next: u8,
}

const BUILT: (Table, [Literal; KNOWN as usize]) = build(RULES);
pub(crate) static BUILT_IN: Table = BUILT.0;
static LITERALS: [Literal; KNOWN as usize] = BUILT.1;

const fn build(rules: &[Rule]) -> (Table, [Literal; KNOWN as usize]) {
    let mut table = [0; 1 << BITS];
    let mut literals = [Literal { text: "", rule: 0, next: 0 }; KNOWN as usize];
    let mut count = 0;
    // Backwards, so that each chain runs in the order of the rules.
    let mut rule = rules.len();
    while rule > 0 {
        rule -= 1;
        let mut index = 0;
        while index < rules[rule].literals.len() {
            let text = rules[rule].literals[index];
            let slot = slot(text.as_bytes());
            count += 1;
            literals[count] = Literal { text, rule, next: table[slot] };
            table[slot] = count as u8;
            index += 1;
        }
    }
    (table, literals)
}

/// Ignores the fourth byte, and the bit that tells the cases of a letter apart.
const fn hash(four: u32) -> usize {
    ((four & 0x00DF_DFDF).wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

/// The slot of the first three bytes.
pub(crate) const fn slot(bytes: &[u8]) -> usize {
    match *bytes {
        [a, b, c, ..] => hash(u32::from_le_bytes([a, b, c, 0])),
        _ => 0,
    }
}

/// The literals that a slot's entry stands for.
pub(crate) fn literals(entry: u8) -> impl Iterator<Item = &'static Literal> {
    let get = |index: u8| LITERALS.get(usize::from(index)).filter(|_| index != 0);
    std::iter::successors(get(entry & !KNOWN), move |literal| get(literal.next))
}

/// Calls `visit` with each place in `from..to` whose slot is taken, and the slot's entry.
pub(crate) fn each_hit(
    table: &Table,
    text: &[u8],
    from: usize,
    to: usize,
    mut visit: impl FnMut(usize, u8),
) {
    let mut at = from;
    while at + BLOCK <= to
        && let Some(block) = text[at..].first_chunk::<{ BLOCK + 3 }>()
    {
        let entry = |i: usize| {
            let four = block[i..].first_chunk().copied().unwrap_or_default();
            table[hash(u32::from_le_bytes(four))]
        };
        // One branch for the whole block, which is nearly always empty.
        if (0..BLOCK).fold(0, |any, i| any | entry(i)) != 0 {
            visit_each(table, text, at, at + BLOCK, &mut visit);
        }
        at += BLOCK;
    }
    visit_each(table, text, at, to, &mut visit);
}

#[inline(never)]
fn visit_each(
    table: &Table,
    text: &[u8],
    from: usize,
    to: usize,
    visit: &mut impl FnMut(usize, u8),
) {
    for (at, three) in (from..to).zip(text[from..].windows(3)) {
        let entry = table[slot(three)];
        if entry != 0 {
            visit(at, entry);
        }
    }
}
