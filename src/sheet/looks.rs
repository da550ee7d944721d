//! What a workbook shows that its values do not say: merged cells, hidden rows and per cent signs.
//! Only what calamine does not give is read here.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::io::{BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};

const MAX_MARKUP_BYTES: u64 = 1 << 30;
/// A row or a cell that is repeated more often than this only pads the sheet.
const MOST_REPEATS: usize = 1000;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Rows and columns count from 0.
#[derive(Default)]
pub struct Looks {
    /// The first cell of each, and its last.
    pub merged: Vec<[(usize, usize); 2]>,
    pub hidden_rows: BTreeSet<usize>,
    pub percentages: Vec<(usize, usize)>,
    /// Whether the program that wrote it left its formulas to be computed when it is opened.
    pub awaits_computing: bool,
}

struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    fn get(&self, name: &str) -> Option<String> {
        let found = self.0.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
        quick_xml::escape::unescape(&found.value).ok().map(String::from)
    }

    fn is_set(&self, name: &str) -> bool {
        matches!(self.get(name).as_deref(), Some("1" | "true"))
    }

    fn count(&self, name: &str) -> usize {
        self.get(name).and_then(|count| count.parse::<u32>().ok()).map_or(1, |count| count.max(1) as usize)
    }
}

/// Visits each element of one file of the archive, with its name.
fn scan(bytes: &[u8], part: &str, mut visit: impl FnMut(&str, &Element)) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(archive.by_name(part)?.take(MAX_MARKUP_BYTES)));
    let mut buffer = Vec::new();
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(start) | Event::Empty(start) => {
                let element = Element(start);
                visit(element.0.local_name().as_ref(), &element);
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
        buffer.clear();
    }
}

impl Looks {
    /// The cells' reader gives the rest.
    pub fn of_xlsx(bytes: &[u8], sheet: &str) -> Result<Looks> {
        let (mut looks, mut id, mut targets) = (Looks::default(), None, HashMap::new());
        scan(bytes, "xl/workbook.xml", |name, element| match name {
            "calcPr" => looks.awaits_computing = element.is_set("fullCalcOnLoad"),
            "sheet" if element.get("name").as_deref() == Some(sheet) => id = element.get("id"),
            _ => {}
        })?;
        scan(bytes, "xl/_rels/workbook.xml.rels", |_, element| {
            _ = targets.insert(element.get("Id"), element.get("Target"))
        })?;
        let target = targets.remove(&id).flatten().unwrap_or_default();
        let mut row = 0;
        scan(bytes, &target.strip_prefix('/').map_or(format!("xl/{target}"), String::from), |name, element| {
            if name == "row" {
                row = element.get("r").map_or(row + 1, |_| element.count("r"));
                looks.hidden_rows.extend(element.is_set("hidden").then_some(row - 1));
            }
        })?;
        Ok(looks)
    }

    pub fn of_ods(bytes: &[u8], sheet: &str) -> Result<Looks> {
        let (mut looks, mut is_wanted, mut rows, mut column) = (Looks::default(), false, 0..0, 0);
        scan(bytes, "content.xml", |name, element| match name {
            "table" => is_wanted = element.get("name").as_deref() == Some(sheet),
            "table-row" if is_wanted => {
                (rows, column) = (rows.end..rows.end + element.count("number-rows-repeated"), 0);
                let is_hidden = element.get("visibility").is_some_and(|state| state != "visible");
                looks.hidden_rows.extend(rows.clone().take(if is_hidden { MOST_REPEATS } else { 0 }));
            }
            "table-cell" | "covered-table-cell" if is_wanted => {
                let [down, across, repeats] =
                    ["number-rows-spanned", "number-columns-spanned", "number-columns-repeated"]
                        .map(|key| element.count(key));
                let last = (rows.start + down - 1, column + across - 1);
                looks.merged.extend((down * across > 1).then_some([(rows.start, column), last]));
                if element.get("value-type").as_deref() == Some("percentage") {
                    for row in rows.clone().take(MOST_REPEATS) {
                        looks
                            .percentages
                            .extend((column..column + repeats.min(MOST_REPEATS)).map(|column| (row, column)));
                    }
                }
                column += repeats;
            }
            _ => {}
        })?;
        Ok(looks)
    }
}
