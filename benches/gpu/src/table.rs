//! Tables in Markdown, printed a row at a time.

/// Prints a title and the head of a table, whose columns are parted by ` | `.
pub fn head(title: &str, columns: &str) {
    println!("\n## {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

/// A figure, or a dash if it was not measured.
pub fn cell(figure: Option<f64>, places: usize) -> String {
    figure.map_or("–".into(), |figure| format!("{figure:.places$}"))
}
