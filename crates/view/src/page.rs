//! One HTML file that holds its data, its scripts and its style.

use peakflock_core::{Result, bad_input, stored};
use serde::{Serialize, de::IgnoredAny};

/// The version of the data inside a report. Raise it when an older page could not draw the data.
const FORMAT: u64 = 2;

const DATA_START: &str = r#"<script type="application/json" id="data">"#;
const DATA_END: &str = "</script>";

const HEAD: &str = include_str!("../assets/head.html");
const STYLE: &str = include_str!("../assets/style.css");
/// Each module comes after those that it imports.
const MODULES: &[&str] = &[
    include_str!("../assets/dom.js"),
    include_str!("../assets/colour.js"),
    include_str!("../assets/plot.js"),
    include_str!("../assets/scale.js"),
    include_str!("../assets/image.js"),
    include_str!("../assets/viewport.js"),
    include_str!("../assets/gestures.js"),
    include_str!("../assets/controls.js"),
    include_str!("../assets/coordinates.js"),
    include_str!("../assets/legend.js"),
    include_str!("../assets/map.js"),
    include_str!("../assets/readings.js"),
    include_str!("../assets/outline.js"),
    include_str!("../assets/goals.js"),
    include_str!("../assets/sources.js"),
    include_str!("../assets/charts.js"),
    include_str!("../assets/clock.js"),
    include_str!("../assets/figures.js"),
    include_str!("../assets/fleet.js"),
    include_str!("../assets/history.js"),
    include_str!("../assets/swarm.js"),
    include_str!("../assets/player.js"),
    include_str!("../assets/main.js"),
];

/// Headline figures, each a label and a text.
pub type Facts = Vec<(String, String)>;

/// A report, ready to be written or served.
pub struct Page {
    pub(crate) json: String,
}

impl Page {
    pub(crate) fn new(title: &str, facts: &Facts, content: impl Serialize) -> Self {
        #[derive(Serialize)]
        struct Data<'a, T> {
            format: u64,
            title: &'a str,
            facts: &'a Facts,
            #[serde(flatten)]
            content: T,
        }
        let data = Data { format: FORMAT, title, facts, content };
        Self { json: serde_json::to_string(&data).expect("page data has a JSON form") }
    }

    /// Takes the data out of a stored report. Its scripts are left behind, so only this program's own run.
    pub fn reopen(html: &str) -> Result<Self> {
        let data = html.split_once(DATA_START).and_then(|(_, rest)| rest.split_once(DATA_END));
        let (json, _) = data.ok_or_else(|| bad_input("it is not a peakflock report, or it is cut short"))?;
        stored::read::<IgnoredAny>(json.as_bytes(), FORMAT).map_err(bad_input)?;
        Ok(Self { json: json.to_owned() })
    }

    pub fn to_html(&self) -> String {
        // Without `<`, no text in the data can end the element that holds it.
        let data = self.json.replace('<', "\\u003c");
        let script: String = MODULES.iter().copied().map(without_imports).collect();
        format!(
            "{HEAD}<style>\n{STYLE}</style>\n{DATA_START}{data}{DATA_END}\n\
             <script type=\"module\">\n{script}</script>\n"
        )
    }
}

/// The modules share one scope in the page, so they need no imports there.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";\n").map_or(module, |(_, body)| body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_name_stays_inside_the_data() {
        let title = "</script><img src=x><!--";
        let html = Page::new(title, &Facts::new(), serde_json::json!({})).to_html();
        assert!(!html.contains("<img src=x"));
        let data: serde_json::Value = serde_json::from_str(&Page::reopen(&html).unwrap().json).unwrap();
        assert_eq!(data["title"], title);
    }
}
