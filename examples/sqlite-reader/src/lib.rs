//! Teaches `read`, `grep` and `search` to look into SQLite databases. It is given a file's bytes, and
//! nothing else.
#![cfg(target_family = "wasm")]

#[expect(unsafe_code, reason = "SQLite links to these by name")]
mod hooks;

use std::fmt::Write;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB};

wit_bindgen::generate!({ world: "plugin" });

const SIGNATURE: &[u8] = b"SQLite format 3\0";
/// In the header: 2 if the database keeps a write-ahead log, and otherwise 1.
const LOG_MARKS: std::ops::Range<usize> = 18..20;

struct Reader;

#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    export!(Reader);
};

impl Guest for Reader {
    fn sqlite(mut content: Vec<u8>) -> Result<String, String> {
        if !content.starts_with(SIGNATURE) || content.len() < LOG_MARKS.end {
            return Err("unsupported: it is not an SQLite database, or it is encrypted.".into());
        }
        let mut text = String::new();
        if content[LOG_MARKS].contains(&2) {
            text += "[If a `-wal` file lies beside this database, its latest changes are there, and are not shown.]\n\n";
            content[LOG_MARKS].fill(1);
        }
        database(&content, &mut text)
            .map_err(|error| format!("{error}. Get another copy of it."))?;
        Ok(text)
    }
}

fn database(content: &[u8], text: &mut String) -> rusqlite::Result<()> {
    let mut connection = Connection::open_in_memory()?;
    connection.deserialize_read_exact(MAIN_DB, content, content.len(), true)?;
    // Only a table that has pages of its own is read: a view could take any time.
    let mut schema = connection.prepare(
        "SELECT name, sql, type = 'table' AND rootpage > 0 FROM sqlite_schema
         WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
         ORDER BY tbl_name, type != 'table', name",
    )?;
    for item in schema.query_map([], |row| {
        Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?, row.get(2)?))
    })? {
        let (name, definition, has_rows) = item?;
        let _ = writeln!(
            text,
            "## {}\n\n    {}\n",
            on_one_line(&name),
            definition.replace('\n', "\n    ")
        );
        if has_rows && let Err(error) = table(&connection, &name, text) {
            let _ = writeln!(text, "\n[The rest of this table cannot be read: {error}.]\n");
        }
    }
    Ok(())
}

fn table(connection: &Connection, name: &str, text: &mut String) -> rusqlite::Result<()> {
    let mut all =
        connection.prepare(&format!("SELECT * FROM \"{}\"", name.replace('"', "\"\"")))?;
    let columns: Vec<_> = all.column_names().map(on_one_line).collect();
    let _ = writeln!(text, "| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
    let mut rows = all.query([])?;
    while let Some(row) = rows.next()? {
        let cells = (0..columns.len()).map(|index| row.get_ref(index).map(cell));
        let _ = writeln!(text, "| {} |", cells.collect::<Result<Vec<_>, _>>()?.join(" | "));
    }
    text.push('\n');
    Ok(())
}

fn cell(value: ValueRef<'_>) -> String {
    match value {
        ValueRef::Null => "NULL".into(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => format!("{number:?}"),
        ValueRef::Text(bytes) => on_one_line(&String::from_utf8_lossy(bytes)),
        ValueRef::Blob(bytes) => format!("({} bytes)", bytes.len()),
    }
}

/// A row is one line, so that grep shows all of it.
fn on_one_line(text: &str) -> String {
    text.replace('|', "\\|").replace("\r\n", "<br>").replace(['\n', '\r'], "<br>")
}
