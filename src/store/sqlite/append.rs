//! Appending many rows. Within one statement SQLite stays at the table's end, and need not seek it for each row.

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
