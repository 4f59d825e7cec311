//! The database's tables, their version, and the way from each version to the next.

use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use crate::StoreError;
use crate::settings::{claim_if_empty, private_file};

const DATABASE: &str = "store.db";
pub(crate) const LOCK: &str = "store.lock";
/// How long to wait for other users of the store.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

/// Entry N takes a store from format N to N + 1. A released entry is never changed.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql")];

pub(crate) fn connect(folder: &Path) -> Result<Connection, StoreError> {
    let path = folder.join(DATABASE);
    if !path.exists() {
        claim_if_empty(folder);
    } else if let Ok(db) = open(&path)
        && version(&db, MIGRATIONS).is_ok_and(|version| version == MIGRATIONS.len())
    {
        return configure(db);
    }
    // SQLite does not wait for others when it changes the journal mode, so we take turns.
    let _turn = take_turn(&folder.join(LOCK))?;
    // SQLite would create it readable by all, and gives its other files the same mode.
    _ = private_file().create_new(true).open(&path);
    let mut db = open(&path)?;
    migrate(&mut db, MIGRATIONS)?;
    configure(db)
}

/// Opens the database for this process alone, so that reading needs no room on the disk.
pub(crate) fn connect_alone(folder: &Path) -> Result<Connection, StoreError> {
    let db = open(&folder.join(DATABASE))?;
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    if version(&db, MIGRATIONS)? < MIGRATIONS.len() {
        return Err(StoreError::DiskFull);
    }
    configure(db)
}

fn take_turn(path: &Path) -> Result<std::fs::File, StoreError> {
    let file = private_file().create(true).open(path).map_err(StoreError::io(path))?;
    let began = Instant::now();
    while let Err(error) = file.try_lock() {
        if matches!(error, std::fs::TryLockError::Error(_)) || began.elapsed() > PATIENCE {
            return Err(StoreError::io(path)(error.into()));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(file)
}

fn open(path: &Path) -> Result<Connection, StoreError> {
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(PATIENCE)?;
    Ok(db)
}

fn configure(db: Connection) -> Result<Connection, StoreError> {
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 4194304")?;
    Ok(db)
}

fn version(db: &Connection, migrations: &[&str]) -> Result<usize, StoreError> {
    let (found, known): (u32, _) =
        (db.pragma_query_value(None, "user_version", |row| row.get(0))?, migrations.len() as u32);
    if found > known { Err(StoreError::Newer { found, known }) } else { Ok(found as usize) }
}

fn migrate(db: &mut Connection, migrations: &[&str]) -> Result<(), StoreError> {
    let found = version(db, migrations)?;
    if found == 0 {
        db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
    }
    if found < migrations.len() {
        let transaction = db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        migrations[found..].iter().try_for_each(|step| transaction.execute_batch(step))?;
        transaction.pragma_update(None, "user_version", migrations.len() as u32)?;
        transaction.commit()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_keeps_the_data_or_changes_nothing() {
        let mut db = Connection::open_in_memory().unwrap();
        migrate(&mut db, MIGRATIONS).unwrap();
        db.execute("UPDATE settings SET recipient = 'kept'", []).unwrap();
        let next = [MIGRATIONS, &["ALTER TABLE settings ADD COLUMN extra"]].concat();
        assert!(migrate(&mut db, &[&next[..], &["not SQL"]].concat()).is_err());
        assert_eq!(version(&db, &next).unwrap(), MIGRATIONS.len());
        migrate(&mut db, &next).unwrap();
        let row: (String, Option<u8>) = db
            .query_row("SELECT recipient, extra FROM settings", [], |row| row.try_into())
            .unwrap();
        assert_eq!(row, ("kept".to_owned(), None));
        assert!(matches!(migrate(&mut db, MIGRATIONS), Err(StoreError::Newer { .. })));
    }
}
