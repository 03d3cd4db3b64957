//! The journal and the history, which are one table.

use super::db::{Db, Parameters};
use super::value::Row;
use crate::error::Result;
use crate::records::{Attributes, Change, ChangeId, FileKind, FileState, Origin, Query, Step};

pub(super) fn insert(db: &dyn Db, change: &Change) -> Result<ChangeId> {
    let command = match &change.origin {
        Origin::Command(id) => Some(id),
        _ => None,
    };
    let Change { session, tool, at, reverts, tag, origin, .. } = change;
    let id = db.number(
        "INSERT INTO changes (session, tool, at, reverts, tag, is_restore, command)
         VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id",
        &[session, tool, at, reverts, tag, &(*origin == Origin::Restore), &command],
    )?;
    for (index, step) in (0_u32..).zip(&change.steps) {
        for (is_after, state) in [(false, &step.before), (true, &step.after)] {
            let Some(state @ FileState { version, attributes, .. }) = state else { continue };
            let (is_link, is_folder) = (state.is_link(), state.is_folder());
            let number = |of: fn(&Attributes) -> u32| attributes.as_ref().map(of);
            let (mode, user, group) =
                (number(|it| it.mode), number(|it| it.user), number(|it| it.group));
            let state_id = db.number(
                "INSERT INTO file_states (change, step, is_after, path, address, version,
                     is_link, is_folder, mode, owner, owning_group)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id",
                &[
                    &id,
                    &index,
                    &is_after,
                    &step.path,
                    &step.address,
                    version,
                    &is_link,
                    &is_folder,
                    &mode,
                    &user,
                    &group,
                ],
            )?;
            for (name, value) in attributes.iter().flat_map(|it| &it.extended) {
                db.execute(
                    "INSERT INTO extended_attributes VALUES ($1, $2, $3)",
                    &[&state_id, name, value],
                )?;
            }
        }
    }
    for folder in &change.new_folders {
        db.execute("INSERT INTO new_folders VALUES ($1, $2)", &[&id, folder])?;
    }
    Ok(id)
}

pub(super) fn finish(db: &dyn Db, change: &Change) -> Result<()> {
    db.execute("UPDATE changes SET finished = TRUE WHERE id = $1", &[&change.id])?;
    // Undoing an undo puts the first change back in force, and so on down the chain.
    let (mut target, mut reverted) = (change.reverts, true);
    while let Some(id) = target {
        let sql = "UPDATE changes SET reverted = $1 WHERE id = $2 RETURNING reverts";
        target = db.optional(sql, &[&reverted, &id])?.flatten();
        reverted = !reverted;
    }
    Ok(())
}

pub(super) fn unfinished(db: &dyn Db) -> Result<Vec<Change>> {
    let sql =
        "SELECT id, session, tool, at, reverts, reverted, tag, is_restore, command FROM changes
               WHERE NOT finished ORDER BY id DESC";
    load(db, sql, &[])
}

pub(super) fn select(db: &dyn Db, query: &Query<'_>) -> Result<Vec<Change>> {
    let below = query.before.map_or(u64::MAX, |id| id.saturating_sub(1));
    let above = query.after.map_or(0, |id| id.saturating_add(1));
    let (first, last) = (query.id.unwrap_or(above), query.id.unwrap_or(below).min(below));
    load(
        db,
        "SELECT id, session, tool, at, reverts, reverted, tag, is_restore, command FROM changes
         WHERE finished AND id BETWEEN $1 AND $2
           AND (session = $3 OR $3 IS NULL OR substr(session, 1, length($6)) = $6)
           AND (EXISTS (SELECT 1 FROM file_states WHERE change = changes.id AND path = $4)
                OR $4 IS NULL)
         ORDER BY id DESC LIMIT $5",
        &[
            &first,
            &last,
            &query.session,
            &query.path,
            &query.limit.unwrap_or(u32::MAX),
            &query.session_prefix,
        ],
    )
}

pub(super) fn of_command(db: &dyn Db, command: &str) -> Result<Vec<Change>> {
    let sql =
        "SELECT id, session, tool, at, reverts, reverted, tag, is_restore, command FROM changes
               WHERE finished AND command = $1 ORDER BY id DESC";
    load(db, sql, &[&command])
}

fn load(db: &dyn Db, sql: &'static str, parameters: Parameters<'_>) -> Result<Vec<Change>> {
    db.all(sql, parameters, |row| {
        let id = row.get(0)?;
        let folders = "SELECT path FROM new_folders WHERE change = $1 ORDER BY path";
        Ok(Change {
            id,
            session: row.get(1)?,
            tool: row.get(2)?,
            origin: match (row.get(7)?, row.get(8)?) {
                (_, Some(command)) => Origin::Command(command),
                (true, None) => Origin::Restore,
                (false, None) => Origin::Commit,
            },
            at: row.get(3)?,
            reverts: row.get(4)?,
            reverted: row.get(5)?,
            tag: row.get(6)?,
            steps: steps(db, id)?,
            new_folders: db.all(folders, &[&id], |row| row.get(0))?,
        })
    })
}

fn steps(db: &dyn Db, change: ChangeId) -> Result<Vec<Step>> {
    let sql =
        "SELECT id, version, is_link, mode, owner, owning_group, step, is_after, path, address,
                   is_folder, EXISTS (SELECT 1 FROM extended_attributes WHERE file_state = id)
               FROM file_states WHERE change = $1 ORDER BY id";
    let mut steps: Vec<Step> = Vec::new();
    db.each(sql, &[&change], &mut |row| {
        let continued = steps.len() > row.get::<u32>(6)? as usize;
        let before = steps.pop_if(|_| continued).and_then(|step| step.before);
        let state = Some(file_state(db, row)?);
        let (before, after) = if row.get(7)? { (before, state) } else { (state, None) };
        steps.push(Step { path: row.get(8)?, address: row.get(9)?, before, after });
        Ok(())
    })?;
    Ok(steps)
}

fn file_state(db: &dyn Db, row: &dyn Row) -> Result<FileState> {
    let attributes = |mode| {
        let sql = "SELECT name, value FROM extended_attributes WHERE file_state = $1 ORDER BY name";
        let extended = match row.get(11)? {
            true => db.all(sql, &[&row.get::<u64>(0)?], |row| Ok((row.get(0)?, row.get(1)?)))?,
            false => Vec::new(),
        };
        Result::Ok(Attributes { mode, user: row.get(4)?, group: row.get(5)?, extended })
    };
    Ok(FileState {
        version: row.get(1)?,
        kind: match (row.get(2)?, row.get(10)?) {
            (true, _) => FileKind::Link,
            (_, true) => FileKind::Folder,
            _ => FileKind::File,
        },
        attributes: row.get::<Option<u32>>(3)?.map(attributes).transpose()?,
    })
}
