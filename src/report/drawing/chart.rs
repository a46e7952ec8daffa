//! One chart: axes, marks in the data's own units, and a legend below.

use super::Scale;
use crate::text::printable;
use quick_xml::escape::escape;
use std::ops::Range;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442"];
pub const INK: &str = "#222222";
pub const GREY: &str = "#bbbbbb";

/// Series differ in shape too, for print.
const MARKERS: [&str; 6] = [
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-4-4h8v8h-8z",
    "m0-5l5 9h-10z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 5l5-9h-10z",
    "m-5-2h3v-3h4v3h3v4h-3v3h-4v-3h-3z",
];
/// A character's width, about, and a line's height.
const CHAR: f64 = 6.8;
const LINE: f64 = 20.0;
const TOP: f64 = 34.0;
const LONGEST_LABEL: usize = 76;

pub struct Chart {
    title: String,
    body: String,
    width: f64,
    left: f64,
    height: f64,
    x: Scale,
    y: Scale,
    /// Where the legend's next entry goes.
    cursor: (f64, f64),
}

impl Chart {
    /// `size` is the whole width, and the plot's height.
    pub fn new(title: &str, size: (f64, f64), x: Scale, y: Scale, y_title: &str) -> Chart {
        let mut chart = Chart::blank(title, size, 84.0, x, y);
        for (value, label) in y.ticks() {
            chart.line([(x.low, value), (x.high, value)], "#e6e6e6", 1.0);
            chart.text((chart.left - 6.0, chart.at((0.0, value)).1 + 4.0), "end", &label);
        }
        chart.body += "<g transform=\"rotate(-90)\">";
        chart.text((-TOP - size.1 / 2.0, 16.0), "middle", &y.title(y_title));
        chart.body += "</g>";
        chart
    }

    /// With a row for each label, from the top: row `i` lies at y = -i.
    pub fn of_rows(title: &str, labels: &[String], x: Scale) -> Chart {
        Chart::of_tall_rows(title, labels, x, (960.0, 1.0))
    }

    /// The same, with rows that are several `lines` high. It is wider than `width` if its labels need that.
    pub fn of_tall_rows(title: &str, labels: &[String], x: Scale, (width, lines): (f64, f64)) -> Chart {
        let rows = labels.len() as f64;
        let longest = labels.iter().map(|label| short(label).chars().count()).max();
        let left = 16.0 + CHAR * longest.unwrap_or(0) as f64;
        let mut chart = Chart::blank(
            title,
            (width.max(left + 260.0), LINE * lines * rows),
            left,
            x,
            Scale::linear(0.5 - rows, 0.5),
        );
        for (row, label) in labels.iter().enumerate() {
            chart.text((left - 8.0, chart.at((0.0, -(row as f64))).1 + 4.0), "end", &short(label));
        }
        chart
    }

    fn blank(title: &str, (width, height): (f64, f64), left: f64, x: Scale, y: Scale) -> Chart {
        Chart {
            title: title.into(),
            body: String::new(),
            width,
            left,
            height,
            x,
            y,
            cursor: (f64::MAX, TOP + height + 40.0),
        }
    }

    pub fn x_axis(mut self, title: &str) -> Chart {
        let ticks = self.x.ticks();
        ticks.iter().for_each(|&(x, _)| self.line([(x, self.y.low), (x, self.y.high)], "#e6e6e6", 1.0));
        let title = self.x.title(title);
        self.x_labels(&title, &ticks)
    }

    /// Whether [`x_labels`](Self::x_labels) can show all of these.
    pub fn has_room_for(&self, ticks: &[(f64, String)]) -> bool {
        self.label_rows(ticks).iter().all(Option::is_some)
    }

    /// A label that would overlap the one before goes in a second row. `None` where that is taken too.
    fn label_rows(&self, ticks: &[(f64, String)]) -> Vec<Option<usize>> {
        let mut free = [f64::MIN; 2];
        let row = |(value, label): &(f64, String)| {
            let x = self.at((*value, 0.0)).0;
            let half = CHAR * short(label).chars().count() as f64 / 2.0;
            let row = free.iter().position(|&free| x - half > free)?;
            free[row] = x + half + 4.0;
            Some(row)
        };
        ticks.iter().map(row).collect()
    }

    pub fn x_labels(mut self, title: &str, ticks: &[(f64, String)]) -> Chart {
        const ROW: f64 = 13.0;
        let mut base = TOP + self.height;
        self.line([(self.x.low, self.y.low), (self.x.high, self.y.low)], INK, 1.0);
        let rows = self.label_rows(ticks);
        for ((value, label), row) in ticks.iter().zip(&rows).filter_map(|(tick, row)| Some((tick, (*row)? as f64))) {
            let x = self.at((*value, 0.0)).0;
            self.shape(&format!("M{:.1} {base:.1}h1v{}h-1z", x - 0.5, 4.0 + ROW * row), INK, "");
            self.text((x, base + 16.0 + ROW * row), "middle", &short(label));
        }
        if rows.contains(&Some(1)) {
            base += ROW;
            self.cursor.1 += ROW;
        }
        self.text((self.at((self.x.low, 0.0)).0.midpoint(self.at((self.x.high, 0.0)).0), base + 35.0), "middle", title);
        self
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = (f64, f64)>, colour: &str, width: f64) {
        let points: String =
            points.into_iter().map(|point| self.at(point)).map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        self.body +=
            &format!("<polyline points=\"{points}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>");
    }

    /// Rectangles of one colour, each at least visible. `tip` shows under the pointer.
    pub fn boxes(&mut self, boxes: impl IntoIterator<Item = (Range<f64>, Range<f64>)>, colour: &str, tip: &str) {
        let outline = |(x, y): (Range<f64>, Range<f64>)| {
            let (left, top) = self.at((x.start, y.end));
            let (right, bottom) = self.at((x.end, y.start));
            let width = (right - left).max(0.6);
            let height = (bottom - top).max(0.6);
            format!("M{left:.1} {top:.1}h{width:.1}v{height:.1}h-{width:.1}z")
        };
        let path: String = boxes.into_iter().map(outline).collect();
        self.shape(&path, colour, tip);
    }

    pub fn marker(&mut self, point: (f64, f64), shape: usize, colour: &str, tip: &str) {
        let (x, y) = self.at(point);
        self.shape(&format!("M{x:.1} {y:.1}{}", MARKERS[shape % MARKERS.len()]), colour, tip);
    }

    pub fn legend(&mut self, shape: usize, colour: &str, label: &str) {
        let width = 30.0 + CHAR * short(label).chars().count() as f64;
        if self.cursor.0 + width > self.width {
            self.cursor = (20.0, self.cursor.1 + LINE);
        }
        let (x, y) = self.cursor;
        self.shape(&format!("M{x:.1} {:.1}{}", y - 4.0, MARKERS[shape % MARKERS.len()]), colour, "");
        self.text((x + 9.0, y), "start", &short(label));
        self.cursor.0 += width;
    }

    pub fn svg(self) -> String {
        let width = self.width;
        let height = self.whole_height();
        let title = text(&self.title);
        let heading = self.heading();
        let body = self.body;
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" role=\"img\" \
            aria-label=\"{title}\" font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"{INK}\">\
            <rect width=\"100%\" height=\"100%\" fill=\"white\"/>{heading}{body}</svg>\n"
        )
    }

    /// The title, on two lines if one is too short.
    fn heading(&self) -> String {
        let line = |y: u32, line: &str| format!("<text x=\"8\" y=\"{y}\" font-weight=\"bold\">{}</text>", text(line));
        let room = ((self.width - 16.0) / CHAR) as usize;
        let Some((end, _)) = self.title.char_indices().nth(room) else { return line(20, &self.title) };
        let (first, second) = self.title.split_at(self.title[..end].rfind(' ').unwrap_or(end));
        line(13, first) + &line(27, &shortened(second.trim_start(), room))
    }

    fn whole_height(&self) -> f64 {
        self.cursor.1 + 12.0
    }

    fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.left + self.x.share(x) * (self.width - self.left - 28.0), TOP + (1.0 - self.y.share(y)) * self.height)
    }

    fn shape(&mut self, path: &str, colour: &str, tip: &str) {
        let tip = if tip.is_empty() { String::new() } else { format!("<title>{}</title>", text(tip)) };
        self.body += &format!("<path d=\"{path}\" fill=\"{colour}\">{tip}</path>");
    }

    fn text(&mut self, (x, y): (f64, f64), anchor: &str, label: &str) {
        self.body += &format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>", text(label));
    }
}

/// Charts of one width as one picture, `across` to a row.
pub fn sheet(charts: Vec<Chart>, across: usize) -> String {
    let each_width = charts.first().map_or(0.0, |chart| chart.width);
    let each_height = charts.iter().map(Chart::whole_height).fold(0.0, f64::max);
    let width = each_width * charts.len().min(across) as f64;
    let height = each_height * charts.len().div_ceil(across) as f64;
    let placed = |(index, chart): (usize, Chart)| {
        let (x, y) = (each_width * (index % across) as f64, each_height * (index / across) as f64);
        format!("<g transform=\"translate({x} {y})\">{}</g>", chart.svg())
    };
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\
        <rect width=\"100%\" height=\"100%\" fill=\"white\"/>{}</svg>\n",
        charts.into_iter().enumerate().map(placed).collect::<String>()
    )
}

fn text(raw: &str) -> String {
    escape(printable(raw)).into()
}

fn short(label: &str) -> String {
    shortened(label, LONGEST_LABEL)
}

/// With its middle left out, past so many characters.
fn shortened(label: &str, most: usize) -> String {
    let chars = label.chars().collect::<Vec<_>>();
    let half = most / 2;
    if chars.len() <= most {
        label.into()
    } else {
        [&chars[..half], &['…'], &chars[chars.len() - half..]].concat().into_iter().collect()
    }
}
