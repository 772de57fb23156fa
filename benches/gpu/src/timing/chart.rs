//! The ratios as a bar chart.

/// Pixels: the width of the names, of a speed of 1, and the height of a line.
const NAMES: f64 = 210.0;
const UNIT: f64 = 270.0;
const LINE: f64 = 18.0;

pub struct Bar {
    pub group: &'static str,
    pub name: String,
    /// The baseline's time over ours.
    pub speed: f64,
}

/// The SVG, titled with the name of the `card`.
pub fn draw(card: &str, bars: &[Bar]) -> String {
    let text = |x: f64, y: f64, style: &str, text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!("<text x='{x:.1}' y='{y}' {style}>{text}</text>\n")
    };
    let (mut y, bold) = (1.5 * LINE, "font-weight='bold'");
    let mut body = text(
        10.0,
        y,
        bold,
        &format!("Speed on {card}. The line is the baseline; longer is faster."),
    );
    for group in bars.chunk_by(|a, b| a.group == b.group) {
        y += 1.5 * LINE;
        body += &text(10.0, y, bold, group[0].group);
        let top = y + 4.0;
        for Bar { name, speed, .. } in group {
            y += LINE;
            let (width, top) = (speed * UNIT, y - 11.0);
            body += &text(NAMES - 6.0, y, "text-anchor='end'", name);
            body += &format!(
                "<rect x='{NAMES}' y='{top}' width='{width:.1}' height='13' fill='#b5452a'/>\n"
            );
            body += &text(NAMES + width.max(UNIT) + 6.0, y, "", &format!("{speed:.2}"));
        }
        body += &format!("<path d='M{} {top}V{}' stroke='black'/>\n", NAMES + UNIT, y + 6.0);
    }
    let width = (NAMES + UNIT * bars.iter().map(|bar| bar.speed).fold(1.5, f64::max) + 50.0).ceil();
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{}' font-family='sans-serif' \
         font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n",
        y + LINE
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_is_as_long_as_its_speed_and_a_name_stays_text() {
        let svg = draw("R&D <card>", &[Bar { group: "g", name: "k".into(), speed: 2.0 }]);
        assert!(svg.contains("width='540.0'") && svg.contains("R&amp;D &lt;card>"), "{svg}");
    }
}
