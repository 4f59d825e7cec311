//! Where each view's secrets are searched for, and where it is scanned.

use ttyward_view::View;

/// How many raw bytes another text view may run behind the readable one.
const MAX_LAG: u64 = 1 << 20;

pub(super) struct Plan {
    /// The places in which secrets are searched for.
    secrets: &'static [Place],
    /// The one that the injection rules read.
    pub(super) scan: Place,
    pub(super) max_lag: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// The view's own text.
    Shown,
    /// What the view itself withholds.
    Withheld,
    /// All that the readable view shows and withholds, ahead of this one.
    Prepass,
    /// The bytes as they stand.
    Raw,
}

impl Plan {
    pub(super) fn of(view: View) -> Self {
        use Place::{Prepass, Raw, Shown, Withheld};
        let (secrets, scan, max_lag): (&[Place], _, _) = match view {
            View::Data => (&[Prepass, Shown], Shown, MAX_LAG),
            // A screen must answer and show a prompt at once. It holds its lines longer anyway.
            View::Screen => (&[Prepass, Shown, Withheld], Shown, 0),
            // It shows even the inside of a sequence, and has no lines for the scan to number.
            View::Line => (&[Prepass, Raw, Shown], Prepass, MAX_LAG),
            // These two spell their text in ways that no rule would know.
            View::Color => (&[Prepass], Prepass, MAX_LAG),
            View::Strict => (&[Prepass, Raw], Prepass, MAX_LAG),
            _ => (&[Shown], Shown, 0),
        };
        Self { secrets, scan, max_lag }
    }

    pub(super) fn searches(&self, place: Place) -> bool {
        self.secrets.contains(&place)
    }
}
