//! Printing a table, for people or as JSON.

use std::io::{self, Write};

use ruddle_profile::printable;
use serde_json::{Value, json};
use tabwriter::TabWriter;

#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print the table as JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Each row is an object. JSON has all of its fields, and the table those in `columns`.
    pub fn print(self, columns: &[&str], rows: &[Value]) -> io::Result<()> {
        let mut out = io::stdout().lock();
        if self.json {
            return writeln!(out, "{:#}", Value::from(rows));
        }
        let mut table = TabWriter::new(Vec::new());
        writeln!(table, "{}", columns.join("\t").replace('_', " "))?;
        for row in rows {
            let cells: Vec<_> = columns.iter().map(|&column| cell(&row[column])).collect();
            writeln!(table, "{}", cells.join("\t"))?;
        }
        out.write_all(&table.into_inner().map_err(io::Error::other)?)
    }
}

/// Values by their names.
pub struct Values {
    /// That of the column of names.
    pub heading: &'static str,
    pub all: Vec<(String, Value)>,
}

impl Values {
    pub fn rows(&self) -> Vec<Value> {
        let row = |(name, value): &(String, Value)| json!({ self.heading: name, "value": value });
        self.all.iter().map(row).collect()
    }
}

/// To three decimals.
pub fn rounded(figure: f64) -> Value {
    Value::from((figure * 1e3).round() / 1e3)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => printable(text),
        other => other.to_string(),
    }
}
