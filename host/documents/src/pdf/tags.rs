//! The structure that a tagged PDF gives its own content.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier};
use hayro_interpret::hayro_syntax::page::Page;

use crate::errors::MAX_DEPTH;
use crate::model::Role;

/// By the numbers that the page's content has.
pub(super) type PageTags = HashMap<i32, Place>;

/// For each cell of each row, how many columns and rows it spans.
type Shape = Vec<Vec<(usize, usize)>>;

#[derive(Default)]
pub(crate) struct Tags(HashMap<ObjectIdentifier, PageTags>);

/// Where some content is in the structure.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub(super) order: usize,
    /// The number of its paragraph or table.
    pub(super) block: usize,
    pub(super) role: Role,
    /// Its row, and its index in that.
    pub(super) cell: Option<(usize, usize)>,
    pub(super) table: Rc<OnceCell<Shape>>,
}

#[derive(Default)]
struct Reader<'a> {
    tags: Tags,
    /// What the document's own kinds of element stand for.
    roles: Dict<'a>,
    /// The elements that have been read, by where their bytes are. A damaged file may have them in a circle.
    seen: HashSet<*const u8>,
    count: usize,
    /// The table that is being read, and how deep the list is.
    shape: Option<Shape>,
    lists: u8,
}

impl Tags {
    pub(crate) fn read(pdf: &Pdf) -> Self {
        let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id());
        let Some(root) = catalog.and_then(|it| it.get::<Dict<'_>>(b"StructTreeRoot")) else {
            return Self::default();
        };
        let mut reader =
            Reader { roles: root.get(b"RoleMap").unwrap_or_default(), ..Reader::default() };
        reader.add(&root, None, &Place::default(), 0);
        reader.tags
    }

    pub(super) fn of_page(&self, page: &Page<'_>) -> Option<&PageTags> {
        self.0.get(&page.raw().obj_id()?)
    }
}

impl<'a> Reader<'a> {
    fn add(
        &mut self,
        element: &Dict<'a>,
        page: Option<ObjectIdentifier>,
        outer: &Place,
        depth: usize,
    ) {
        let own = element.get::<Name<'_>>(b"S");
        let kind = own
            .as_ref()
            .map(|it| self.roles.get::<Name<'_>>(&**it).as_ref().unwrap_or(it).as_str().to_owned())
            .unwrap_or_default();
        let (page, mut place) = (element.get_ref(b"Pg").map(Into::into).or(page), outer.clone());
        let starts_a_table = kind == "Table" && self.shape.is_none();
        self.count += 1;
        match (&*kind, self.shape.as_mut()) {
            _ if outer.cell.is_some() => {}
            _ if starts_a_table => {
                (self.shape, place.table, place.block) =
                    (Some(Vec::new()), Rc::default(), self.count)
            }
            ("TR", Some(shape)) => shape.push(Vec::new()),
            ("TD" | "TH", Some(shape)) if let Some(row) = shape.len().checked_sub(1) => {
                let span = |name: &[u8]| {
                    items(element, b"A")
                        .into_iter()
                        .find_map(|it| it.into_dict()?.get::<usize>(name))
                        .unwrap_or(1)
                };
                place.cell = Some((row, shape[row].len()));
                shape[row].push((span(b"ColSpan"), span(b"RowSpan")));
            }
            ("THead" | "TBody" | "TFoot", Some(_)) => {}
            ("L", _) => self.lists = self.lists.saturating_add(1),
            ("LI", _) => {
                (place.block, place.role) = (self.count, Role::Item(self.lists.saturating_sub(1)))
            }
            ("P" | "LBody" | "Lbl", _) if matches!(outer.role, Role::Item(_)) => {}
            (
                "Span" | "Link" | "Reference" | "Quote" | "Code" | "Em" | "Strong" | "Sub"
                | "Formula" | "Lbl" | "NonStruct" | "",
                _,
            ) if outer.block > 0 => {}
            (kind, _) => {
                let level = kind.strip_prefix('H').and_then(|it| it.parse().ok()).or(matches!(
                    kind,
                    "H" | "Title"
                )
                .then_some(1));
                (place.block, place.role) = (self.count, level.map_or(Role::Plain, Role::Heading));
            }
        }
        for item in items(element, b"K")
            .into_iter()
            .chain(element.get::<Object<'_>>(b"MCID").filter(|_| !element.contains_key(b"Stm")))
        {
            match item {
                Object::Dict(inner)
                    if depth < MAX_DEPTH && self.seen.insert(inner.data().as_ptr()) =>
                {
                    self.add(&inner, page, &place, depth + 1)
                }
                other if let Some((page, number)) = page.zip(other.clone().into_i32()) => {
                    self.count += 1;
                    self.tags
                        .0
                        .entry(page)
                        .or_default()
                        .entry(number)
                        .or_insert(Place { order: self.count, ..place.clone() });
                }
                _ => {}
            }
        }
        if starts_a_table {
            let _ = place.table.set(self.shape.take().unwrap_or_default());
        } else if kind == "L" && outer.cell.is_none() {
            self.lists = self.lists.saturating_sub(1);
        }
    }
}

/// An entry that is one thing, or a list of them.
fn items<'a>(element: &Dict<'a>, key: &[u8]) -> Vec<Object<'a>> {
    element
        .get::<Array<'a>>(key)
        .map_or_else(|| Vec::from_iter(element.get(key)), |it| it.iter().collect())
}
