//! Counting the items of lists as Word does.
//!
//! A paragraph names a list, and the list names a definition. Lists with one definition share its count,
//! unless a list starts it again.

use std::collections::HashMap;

use roxmltree::Node;

use crate::numerals::numeral;
use crate::xml::Element;

pub(crate) const LEVELS: usize = 9;

#[derive(Default)]
pub(crate) struct Lists {
    lists: HashMap<u32, List>,
    /// The latest number at each level, by definition.
    counts: HashMap<u32, [Option<u32>; LEVELS]>,
}

pub(crate) struct List {
    pub(crate) definition: u32,
    pub(crate) levels: [Level; LEVELS],
    /// The number that each level is set to when this list first reaches it.
    pub(crate) restarts: [Option<u32>; LEVELS],
}

#[derive(Clone, Default)]
pub(crate) struct Level {
    pub(crate) start: u32,
    pub(crate) format: String,
    /// Such as `%1.%2)`.
    pub(crate) pattern: String,
    /// Every number in it is shown in digits.
    pub(crate) is_legal: bool,
    /// It starts again only after an item of the first so many levels.
    pub(crate) restarts_after: Option<usize>,
    /// The style of the paragraphs that are at this level.
    pub(crate) style: Option<String>,
}

pub(crate) struct Item {
    pub(crate) level: u8,
    /// None for a bullet.
    pub(crate) number: Option<String>,
}

impl Lists {
    pub(crate) fn read(root: Node<'_, '_>) -> Self {
        let definitions: HashMap<u32, _> = root
            .each("abstractNum")
            .filter_map(|it| Some((it.number("abstractNumId")?, it)))
            .collect();
        let by_style: HashMap<_, _> = definitions
            .iter()
            .filter_map(|(id, it)| Some((it.value_of("styleLink")?, *id)))
            .collect();
        let list = |own: Node<'_, '_>| {
            let named = own.child("abstractNumId")?.number("val")?;
            let linked =
                definitions.get(&named)?.value_of("numStyleLink").and_then(|it| by_style.get(it));
            let definition = linked.copied().unwrap_or(named);
            let mut list =
                List { definition, levels: Default::default(), restarts: [None; LEVELS] };
            let index = |it: Node<'_, '_>| it.number::<usize>("ilvl").filter(|it| *it < LEVELS);
            for level in definitions[&definition].each("lvl").chain(own.all("lvl")) {
                index(level).into_iter().for_each(|it| list.levels[it] = Level::read(level));
            }
            for (index, change) in own.each("lvlOverride").filter_map(|it| Some((index(it)?, it))) {
                list.restarts[index] =
                    change.child("startOverride").and_then(|it| it.number("val"));
                list.levels[index].start = list.restarts[index].unwrap_or(list.levels[index].start);
            }
            Some((own.number("numId")?, list))
        };
        Self::of(root.each("num").filter_map(list).collect())
    }

    /// `lists` are by their ids.
    pub(crate) fn of(lists: HashMap<u32, List>) -> Self {
        Self { lists, counts: HashMap::new() }
    }

    /// Counts a paragraph. None if it shows neither a number nor a bullet.
    pub(crate) fn next(
        &mut self,
        list: u32,
        level: Option<u8>,
        style: Option<&str>,
    ) -> Option<Item> {
        let List { definition, levels, restarts } = self.lists.get_mut(&list)?;
        let by_style =
            || levels.iter().position(|it| style.is_some() && it.style.as_deref() == style);
        let index = level.map(usize::from).or_else(by_style).unwrap_or(0).min(LEVELS - 1);
        let counts = self.counts.entry(*definition).or_default();
        // A list that starts deep has used the first number of each level above.
        for above in 0..index {
            counts[above] = restarts[above].take().or(counts[above]).or(Some(levels[above].start));
        }
        let following = counts[index].map_or(levels[index].start, |it| it.saturating_add(1));
        counts[index] = Some(restarts[index].take().unwrap_or(following));
        for below in
            (index + 1..LEVELS).filter(|it| levels[*it].restarts_after.is_none_or(|it| index < it))
        {
            counts[below] = None;
        }
        let own = &levels[index];
        if own.format == "bullet" {
            return Some(Item { level: index as u8, number: None });
        }
        let number = (0..LEVELS).fold(own.pattern.clone(), |text, at| {
            let (Level { format, start, .. }, sign) = (&levels[at], format!("%{}", at + 1));
            let count = counts[at].unwrap_or(*start);
            match &**format {
                _ if !text.contains(&sign) => text,
                "bullet" => text.replace(&sign, ""),
                "decimalZero" | "none" => text.replace(&sign, &numeral(format, count)),
                _ if own.is_legal => text.replace(&sign, &count.to_string()),
                _ if format.starts_with('0') => text.replace(
                    &sign,
                    &format!("{count:0width$}", width = format.find('1').unwrap_or(0) + 1),
                ),
                _ => text.replace(&sign, &numeral(format, count)),
            }
        });
        let number = number.split_whitespace().collect::<Vec<_>>().join(" ");
        (!number.is_empty()).then_some(Item { level: index as u8, number: Some(number) })
    }
}

impl Level {
    fn read(level: Node<'_, '_>) -> Self {
        // A format of one's own, such as `001, 002`, comes with a fallback after it.
        let format = level.find("numFmt").and_then(|it| it.get("format").or(it.get("val")));
        Self {
            start: level.child("start").and_then(|it| it.number("val")).unwrap_or(0),
            format: format.unwrap_or("decimal").into(),
            pattern: level.value_of("lvlText").unwrap_or_default().into(),
            is_legal: level.switch("isLgl") == Some(true),
            restarts_after: level.child("lvlRestart").and_then(|it| it.number("val")),
            style: level.value_of("pStyle").map(Into::into),
        }
    }
}
