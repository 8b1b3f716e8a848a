//! Appending many rows, several to a statement, because starting and ending one costs nearly as much as a row.

use rusqlite::{Transaction, params_from_iter, types::ValueRef};

/// Rows in a statement. A few sizes make up any number, and all stay prepared.
const RUNS: [usize; 3] = [64, 8, 1];

pub fn append<const COLUMNS: usize>(
    transaction: &Transaction<'_>,
    table: &str,
    mut rows: &[[ValueRef<'_>; COLUMNS]],
) -> rusqlite::Result<()> {
    let row = format!("({}),", ["?"; COLUMNS].join(","));
    for size in RUNS {
        let runs = rows.chunks_exact(size);
        rows = runs.remainder();
        if runs.len() > 0 {
            // FAIL spares a journal for each statement. After an error the whole transaction is rolled back anyway.
            let insert = format!("INSERT OR FAIL INTO {table} VALUES {}", row.repeat(size).trim_end_matches(','));
            let mut insert = transaction.prepare_cached(&insert)?;
            for run in runs {
                insert.execute(params_from_iter(run.as_flattened()))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use rusqlite::Connection;

    fn stored(database: &Connection) -> Vec<(i64, i64)> {
        let mut query = database.prepare("SELECT * FROM pairs").unwrap();
        query.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
    }

    #[test]
    fn any_number_of_rows_goes_in_and_a_failed_transaction_leaves_none() {
        let mut database = Connection::open_in_memory().unwrap();
        database.execute_batch("CREATE TABLE pairs (id INTEGER PRIMARY KEY, value INTEGER)").unwrap();
        for count in 1..200 {
            let pairs: Vec<_> = (0..count).map(|id| (id, -id)).collect();
            let rows: Vec<_> = pairs.iter().map(|&(id, value)| [id, value].map(ValueRef::Integer)).collect();
            let transaction = database.transaction().unwrap();
            append(&transaction, "pairs", &rows).unwrap();
            assert_eq!(stored(&transaction), pairs);
            assert!(append(&transaction, "pairs", &rows).is_err());
            drop(transaction);
            assert_eq!(stored(&database), []);
        }
    }
}
