//! Places on a page, in points from its top left corner.

use hayro_interpret::kurbo;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Area {
    pub(super) left: f32,
    pub(super) top: f32,
    pub(super) right: f32,
    pub(super) bottom: f32,
}

/// A straight line that runs across or down.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rule {
    /// Its height if it runs across, or else its distance from the left.
    pub(super) at: f32,
    pub(super) from: f32,
    pub(super) to: f32,
}

#[derive(Clone, Default)]
pub(super) struct Rules {
    pub(super) across: Vec<Rule>,
    pub(super) down: Vec<Rule>,
}

/// Lines that are nearer than this are one, and touch.
pub(super) const TOUCH: f32 = 2.5;

impl Area {
    pub(super) fn around(areas: impl IntoIterator<Item = Self>) -> Self {
        areas.into_iter().reduce(Self::with).unwrap_or_default()
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub(super) fn width(self) -> f32 {
        self.right - self.left
    }

    pub(super) fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub(super) fn middle(self) -> (f32, f32) {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub(super) fn holds(self, (x, y): (f32, f32)) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    /// As it lies once the page is turned so that text at this angle runs to the right. A negative angle turns it back.
    pub(super) fn turned(self, degrees: i16) -> Self {
        let own = kurbo::Rect::new(
            self.left.into(),
            self.top.into(),
            self.right.into(),
            self.bottom.into(),
        );
        if degrees == 0 {
            self
        } else {
            kurbo::Affine::rotate(-f64::from(degrees).to_radians()).transform_rect_bbox(own).into()
        }
    }
}

impl From<kurbo::Rect> for Area {
    fn from(rect: kurbo::Rect) -> Self {
        Self {
            left: rect.x0 as f32,
            top: rect.y0 as f32,
            right: rect.x1 as f32,
            bottom: rect.y1 as f32,
        }
    }
}

impl Rule {
    pub(super) fn covers(self, place: f32) -> bool {
        (self.from - TOUCH..=self.to + TOUCH).contains(&place)
    }
}

impl Rules {
    /// The rules that thin areas are, with the pieces of each joined. Each list is in order of `at`.
    pub(super) fn of(lines: impl Iterator<Item = Area>) -> Self {
        let mut own = Self::default();
        for line in lines {
            let (x, y) = line.middle();
            own.across.extend((line.width() >= line.height()).then_some(Rule {
                at: y,
                from: line.left,
                to: line.right,
            }));
            own.down.extend((line.width() < line.height()).then_some(Rule {
                at: x,
                from: line.top,
                to: line.bottom,
            }));
        }
        Self { across: joined(own.across), down: joined(own.down) }
    }

    /// Those of one list that lie between two places.
    pub(super) fn between(rules: &[Rule], from: f32, to: f32) -> &[Rule] {
        let rest = &rules[rules.partition_point(|it| it.at < from)..];
        &rest[..rest.partition_point(|it| it.at <= to)]
    }
}

fn joined(mut rules: Vec<Rule>) -> Vec<Rule> {
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut level = f32::MIN;
    for rule in &mut rules {
        level = if rule.at - level > TOUCH { rule.at } else { level };
        rule.at = level;
    }
    rules.sort_by(|a, b| a.at.total_cmp(&b.at).then(a.from.total_cmp(&b.from)));
    rules.dedup_by(|next, kept| {
        let goes_on = next.at == kept.at && next.from <= kept.to + TOUCH;
        kept.to = if goes_on { kept.to.max(next.to) } else { kept.to };
        goes_on
    });
    rules.retain(|it| it.to - it.from > 2.0 * TOUCH);
    rules
}

pub(super) fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<_> = values.collect();
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}
