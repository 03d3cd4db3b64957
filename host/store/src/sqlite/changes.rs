//! The journal and the history, which are one table.

use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::{Sql, millis, path_bytes, path_from, signed, time_from};
use crate::{Attributes, Change, ChangeId, FileState, Query, Step};

pub(super) fn insert(db: &Connection, change: &Change) -> Sql<ChangeId> {
    let id = db
        .prepare_cached("INSERT INTO changes (session, tool, at, reverts) VALUES (?, ?, ?, ?)")?
        .insert(params![
            change.session,
            change.tool,
            millis(change.at),
            change.reverts.map(signed)
        ])?;
    for (index, step) in (0_i64..).zip(&change.steps) {
        for (is_after, state) in [(false, &step.before), (true, &step.after)] {
            let Some(state) = state else { continue };
            let attributes = state.attributes.as_ref();
            let state_id = db
                .prepare_cached("INSERT INTO file_states VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
                .insert(params![
                    id,
                    index,
                    is_after,
                    path_bytes(&step.path),
                    state.version,
                    state.is_link,
                    attributes.map(|attributes| attributes.mode),
                    attributes.map(|attributes| attributes.user),
                    attributes.map(|attributes| attributes.group),
                ])?;
            for (name, value) in attributes.iter().flat_map(|it| &it.extended) {
                db.prepare_cached("INSERT INTO extended_attributes VALUES (?, ?, ?)")?
                    .execute(params![state_id, name, value])?;
            }
        }
    }
    for folder in &change.new_folders {
        db.prepare_cached("INSERT INTO new_folders VALUES (?, ?)")?
            .execute(params![id, path_bytes(folder)])?;
    }
    Ok(id.unsigned_abs())
}

pub(super) fn finish(db: &Connection, change: &Change) -> Sql<()> {
    db.prepare_cached("UPDATE changes SET finished = 1 WHERE id = ?")?
        .execute([signed(change.id)])?;
    // Undoing an undo puts the first change back in force, and so on down the chain.
    let (mut target, mut reverted) = (change.reverts.map(signed), true);
    while let Some(id) = target {
        target = db
            .prepare_cached("UPDATE changes SET reverted = ? WHERE id = ? RETURNING reverts")?
            .query_row(params![reverted, id], |row| row.get(0))
            .optional()?
            .flatten();
        reverted = !reverted;
    }
    Ok(())
}

pub(super) fn delete(db: &Connection, id: ChangeId) -> Sql<()> {
    db.prepare_cached("DELETE FROM changes WHERE id = ?")?.execute([signed(id)])?;
    Ok(())
}

pub(super) fn unfinished(db: &Connection) -> Sql<Vec<Change>> {
    load(db, "SELECT * FROM changes WHERE NOT finished ORDER BY id DESC", [])
}

pub(super) fn select(db: &Connection, query: &Query<'_>) -> Sql<Vec<Change>> {
    let below = query.before.map_or(i64::MAX, |id| signed(id) - 1);
    load(
        db,
        "SELECT * FROM changes
         WHERE finished AND id BETWEEN ?1 AND ?2
           AND (?3 IS NULL OR session = ?3)
           AND (?4 IS NULL OR EXISTS (
               SELECT 1 FROM file_states WHERE change = changes.id AND path = ?4))
         ORDER BY id DESC LIMIT ?5",
        params![
            query.id.map_or(0, signed),
            query.id.map_or(below, signed).min(below),
            query.session,
            query.path.map(path_bytes),
            query.limit.map_or(-1, i64::from),
        ],
    )
}

fn load(db: &Connection, sql: &str, parameters: impl Params) -> Sql<Vec<Change>> {
    let change = |row: &Row<'_>| {
        let id: i64 = row.get("id")?;
        Ok(Change {
            id: id.unsigned_abs(),
            session: row.get("session")?,
            tool: row.get("tool")?,
            at: time_from(row.get("at")?),
            reverts: row.get::<_, Option<i64>>("reverts")?.map(i64::unsigned_abs),
            reverted: row.get("reverted")?,
            steps: steps(db, id)?,
            new_folders: db
                .prepare_cached("SELECT path FROM new_folders WHERE change = ? ORDER BY path")?
                .query_map([id], |row| row.get(0).map(path_from))?
                .collect::<Sql<_>>()?,
        })
    };
    db.prepare_cached(sql)?.query_map(parameters, change)?.collect()
}

fn steps(db: &Connection, change: i64) -> Sql<Vec<Step>> {
    let mut statement =
        db.prepare_cached("SELECT * FROM file_states WHERE change = ? ORDER BY id")?;
    let mut rows = statement.query([change])?;
    let mut steps: Vec<Step> = Vec::new();
    while let Some(row) = rows.next()? {
        let continued = steps.len() > row.get::<_, u32>("step")? as usize;
        let before = steps.pop_if(|_| continued).and_then(|step| step.before);
        let state = Some(file_state(db, row)?);
        let (before, after) = if row.get("is_after")? { (before, state) } else { (state, None) };
        let path = path_from(row.get("path")?);
        steps.push(Step { path, before, after });
    }
    Ok(steps)
}

fn file_state(db: &Connection, row: &Row<'_>) -> Sql<FileState> {
    let attributes = |mode| -> Sql<Attributes> {
        Ok(Attributes {
            mode,
            user: row.get("owner")?,
            group: row.get("owning_group")?,
            extended: db
                .prepare_cached("SELECT name, value FROM extended_attributes WHERE file_state = ?")?
                .query_map([row.get::<_, i64>("id")?], |row| row.try_into())?
                .collect::<Sql<_>>()?,
        })
    };
    Ok(FileState {
        version: row.get("version")?,
        is_link: row.get("is_link")?,
        attributes: row.get::<_, Option<u32>>("mode")?.map(attributes).transpose()?,
    })
}
