//! How each language finds what a name means.

use holdall_outline::is_among;

/// Languages that share their names, as C does with C++.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Python,
    JavaScript,
    Rust,
    Go,
    Jvm,
    C,
    CSharp,
    Php,
    Ruby,
    Swift,
    Shell,
    /// Keys and selectors, which have no scopes.
    Data,
}

/// How far a name at the top of a file can be seen without an import.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    File,
    Package,
    Everywhere,
}

/// Types that have the members of their argument.
pub(crate) const TRANSPARENT_TYPES: &str = "Box Rc Arc Cow Pin Ref RefMut MutexGuard RwLockReadGuard RwLockWriteGuard LazyLock Optional Type type ClassVar Final Annotated Readonly Partial Required NonNullable shared_ptr unique_ptr";
/// Types that say nothing of a value.
pub(crate) const VAGUE_TYPES: &str = "any Any unknown object Object interface auto var dynamic mixed typeof keyof Callable Union None _";
/// Methods by which a container gives one of its items, and those by which it gives another container of them.
pub(crate) const TAKING_METHODS: &str =
    "unwrap expect unwrap_or unwrap_or_else unwrap_or_default await borrow borrow_mut";
pub(crate) const KEEPING_METHODS: &str = "iter iter_mut into_iter values values_mut clone cloned copied as_ref as_mut as_deref take filter rev skip next first last find get_mut lock read write ok ok_or ok_or_else map_err context slice";
/// Members that standard libraries have, so that a match by name alone says nothing.
pub(crate) const COMMON_MEMBERS: &str = "add all any append apply args as_ref as_str at bind build bytes call chain clear clone close cmp collect concat contains copy count data decode default delete done each empty encode end entries eq equals error exec exists extend file filter find first flush fmt format from get group has hash id includes index insert into is_empty items iter join key keys kind last len length lines load lock log map match max message min name new next on open parent parse path pop push put read remove replace reset resolve result reverse run search send set size skip slice sort split start status string take test text then to_string tostring trim type unlock unwrap update url value values wait write";

impl Family {
    pub(crate) fn of(language: &str) -> Self {
        match language {
            "python" => Self::Python,
            "javascript" | "typescript" | "tsx" => Self::JavaScript,
            "rust" => Self::Rust,
            "go" => Self::Go,
            "java" | "kotlin" => Self::Jvm,
            "c" | "cpp" => Self::C,
            "csharp" => Self::CSharp,
            "php" => Self::Php,
            "ruby" => Self::Ruby,
            "swift" => Self::Swift,
            "bash" => Self::Shell,
            _ => Self::Data,
        }
    }

    pub(crate) fn reach(self) -> Reach {
        match self {
            Self::Python | Self::JavaScript | Self::Rust | Self::Data => Reach::File,
            Self::Go | Self::Jvm => Reach::Package,
            _ => Reach::Everywhere,
        }
    }

    /// Whether a method can name its type's members with nothing in front of them.
    pub(crate) fn has_bare_members(self) -> bool {
        matches!(self, Self::Jvm | Self::C | Self::CSharp | Self::Ruby | Self::Swift)
    }

    /// Whether a local variable starts where it is declared, and not where its block does.
    pub(crate) fn has_ordered_locals(self) -> bool {
        matches!(self, Self::Rust | Self::Go | Self::Jvm | Self::C | Self::Swift)
    }

    /// Whether a type may have a field and a method of one name.
    pub(crate) fn keeps_fields_apart(self) -> bool {
        matches!(self, Self::Rust | Self::Jvm | Self::Php)
    }

    /// Whether a module is a value, which can be passed around.
    pub(crate) fn passes_modules(self) -> bool {
        matches!(self, Self::Python | Self::JavaScript)
    }

    /// What stands between a value and its member, the longest first.
    pub(crate) fn accessors(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["::", "."],
            Self::C => &["->", "::", "."],
            Self::Php => &["?->", "->", "::$", "::"],
            Self::Ruby => &["&.", "::", "."],
            Self::Jvm => &["?.", "::", "."],
            Self::Shell | Self::Data => &[],
            _ => &["?.", "."],
        }
    }

    pub(crate) fn is_keyword(self, word: &str) -> bool {
        const OF_C: &str = "break case continue default do else enum false for if null return switch true void while";
        let (own, is_like_c) = match self {
            Self::Python => (
                "False None True and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield",
                false,
            ),
            Self::JavaScript => (
                "await catch class const debugger delete export extends finally function import in instanceof let new static super this throw try typeof var with yield",
                true,
            ),
            Self::Rust => (
                "Self _ abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type typeof unsafe unsized use virtual where while yield",
                false,
            ),
            Self::Go => (
                "_ break case chan const continue default defer else fallthrough for func go goto if import interface map package range return select struct switch type var",
                false,
            ),
            Self::Jvm => (
                "abstract boolean byte catch char class double extends final finally float fun implements import instanceof int interface long new package private protected public short static super this throw throws try",
                true,
            ),
            Self::C => (
                "auto char class const double extern float goto inline int long register short signed sizeof static struct typedef union unsigned volatile",
                true,
            ),
            Self::CSharp => (
                "abstract as base bool catch class const double event in int interface internal is lock namespace new object out override params private public ref static string struct this throw try using virtual",
                true,
            ),
            Self::Php => (
                "array class clone const echo empty fn function include isset list match namespace new print require static throw trait try unset use",
                true,
            ),
            Self::Ruby => (
                "alias and begin break case class def do else elsif end ensure false for if in module next nil not or redo rescue retry return self super then true unless until when while yield",
                false,
            ),
            Self::Swift => (
                "as class defer extension func guard import in init is let nil protocol repeat self static struct super throw try var where",
                true,
            ),
            Self::Shell => {
                ("case do done elif else esac fi for function if in select then until while", false)
            }
            Self::Data => ("", false),
        };
        is_among(word, own) || is_like_c && is_among(word, OF_C)
    }
}
