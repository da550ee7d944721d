//! Rows and columns, written in each format.

use comfy_table::{CellAlignment, presets};

use super::escape::{escape, for_spreadsheet, picked_by};
use super::{Format, Lang};
use crate::expr::Value;
use crate::source::Problem;

/// As many as fit on a book's small page.
const LATEX_ROWS: usize = 30;

#[derive(Default)]
pub struct Tabular {
    pub heads: Vec<String>,
    /// Whether each column holds numbers.
    pub numeric: Vec<bool>,
    /// How many columns at the left are labels.
    pub labels: usize,
    pub rows: Vec<Vec<Value>>,
    /// Rows and columns that did not fit.
    pub left_out: [usize; 2],
    /// How many rows at the bottom stay there when a page sorts it.
    pub footer: usize,
    /// By column, the dimension and the label that it is spread over, for a page's picker.
    pub spread: Vec<Option<[String; 2]>>,
    pub caption: Option<String>,
}

impl Tabular {
    /// The columns after the first `labels` are set to the right.
    pub fn of_text(heads: &[&str], labels: usize, rows: Vec<Vec<String>>) -> Tabular {
        Tabular {
            heads: heads.iter().map(|head| (*head).into()).collect(),
            numeric: (0..heads.len()).map(|column| column >= labels).collect(),
            rows: rows.iter().map(|row| row.iter().map(|cell| cell.as_str().into()).collect()).collect(),
            labels,
            ..Tabular::default()
        }
    }

    pub fn write(&self, format: Format, lang: Lang) -> Result<Vec<u8>, Problem> {
        let failed = |error: &dyn std::fmt::Display| {
            Problem::new(format!("this table cannot be written: {error}"), "make it smaller")
        };
        match format {
            Format::Csv => self.csv().map_err(|error| failed(&error)),
            Format::Xlsx => self.xlsx().map_err(|error| failed(&error)),
            _ => Ok(self.text(format, lang).into_bytes()),
        }
    }

    pub fn text(&self, format: Format, lang: Lang) -> String {
        let left_out = ["rows_left", "columns_left"].into_iter().zip(self.left_out).filter(|(_, count)| *count > 0);
        let remarks = left_out.map(|(key, count)| lang.phrase(key, &[&count]));
        let remarks = remarks.chain(self.caption.iter().map(|caption| escape(caption, format)));
        match format {
            Format::Html => self.html() + &remarks.map(|remark| format!("<p>{remark}</p>\n")).collect::<String>(),
            Format::Markdown => self.markdown() + &remarks.map(|remark| format!("\n{remark}\n")).collect::<String>(),
            Format::Latex => self.latex() + &remarks.map(|remark| format!("\n{remark}\n")).collect::<String>(),
            Format::Typst => self.typst() + &remarks.map(|remark| format!("\n{remark}\n")).collect::<String>(),
            _ => self.terminal() + &remarks.map(|remark| remark + "\n").collect::<String>(),
        }
    }

    fn escaped(&self, format: Format) -> (Vec<String>, impl Iterator<Item = Vec<String>>) {
        let rows = self.rows.iter().map(move |row| row.iter().map(|cell| escape(&cell.to_string(), format)).collect());
        (self.heads.iter().map(|head| escape(head, format)).collect(), rows)
    }

    fn terminal(&self) -> String {
        let (heads, rows) = self.escaped(Format::Text);
        let mut table = comfy_table::Table::new();
        table.load_style(presets::ASCII_MARKDOWN).set_header(heads).add_rows(rows);
        for (column, _) in table.column_iter_mut().zip(&self.numeric).filter(|(_, numeric)| **numeric) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        table.trim_fmt() + "\n"
    }

    fn markdown(&self) -> String {
        let (heads, rows) = self.escaped(Format::Markdown);
        let rule = self.numeric.iter().map(|&numeric| if numeric { "---:" } else { "---" }.to_owned()).collect();
        [heads, rule].into_iter().chain(rows).map(|row: Vec<String>| format!("| {} |\n", row.join(" | "))).collect()
    }

    /// It needs no package. A `tabular` cannot break across pages, so a long table is several, each with the heads.
    fn latex(&self) -> String {
        let (heads, rows) = self.escaped(Format::Latex);
        let line = |row: Vec<String>| row.join(" & ") + " \\\\\n";
        let mut lines = Vec::from_iter(rows.map(line));
        if let Some(first_of_footer) = lines.get_mut(self.rows.len() - self.footer) {
            first_of_footer.insert_str(0, "\\hline\n");
        }
        let columns = String::from_iter(self.numeric.iter().map(|&numeric| if numeric { 'r' } else { 'l' }));
        let top = format!("\\begin{{tabular}}{{{columns}}}\n\\hline\n{}\\hline\n", line(heads));
        let piece = |nth: usize| {
            let rows = lines.iter().skip(nth * LATEX_ROWS).take(LATEX_ROWS).map(String::as_str);
            format!("{top}{}\\hline\n\\end{{tabular}}\n", String::from_iter(rows))
        };
        Vec::from_iter((0..lines.len().div_ceil(LATEX_ROWS).max(1)).map(piece)).join("\n\\medskip\n")
    }

    fn typst(&self) -> String {
        let (heads, rows) = self.escaped(Format::Typst);
        let cells = |row: Vec<String>| Vec::from_iter(row.iter().map(|cell| format!("[{cell}],"))).join(" ");
        let sides = String::from_iter(self.numeric.iter().map(|&numeric| if numeric { "right," } else { "left," }));
        let body = String::from_iter(rows.map(|row| format!("  {}\n", cells(row))));
        format!(
            "#table(\n  columns: {}, align: ({sides}),\n  table.header({}),\n{body})\n",
            self.heads.len(),
            cells(heads)
        )
    }

    fn html(&self) -> String {
        let (heads, rows) = self.escaped(Format::Html);
        let line = |row: Vec<String>, heads: usize| {
            let cells = row.iter().zip(&self.numeric).enumerate().map(|(column, (cell, &numeric))| {
                let (tag, class) =
                    (if column < heads { "th" } else { "td" }, if numeric { " class=\"number\"" } else { "" });
                let spread = self.spread.get(column).and_then(Option::as_ref).filter(|_| heads > self.labels);
                format!("<{tag}{class}{}>{cell}</{tag}>", picked_by(spread.cloned()))
            });
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        let rows: Vec<String> = rows.map(|row| line(row, self.labels)).collect();
        let (body, footer) = rows.split_at(rows.len() - self.footer);
        let (body, footer) = (
            body.concat(),
            if footer.is_empty() { String::new() } else { format!("<tfoot>\n{}</tfoot>\n", footer.concat()) },
        );
        format!("<table>\n<thead>\n{}</thead>\n<tbody>\n{body}</tbody>\n{footer}</table>\n", line(heads, usize::MAX))
    }

    /// Excel reads UTF-8 only after a byte order mark.
    fn csv(&self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut writer =
            csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer("\u{feff}".as_bytes().to_vec());
        writer.write_record(self.heads.iter().map(|head| for_spreadsheet(head)))?;
        for row in &self.rows {
            writer.write_record(row.iter().map(|cell| match cell {
                Value::Missing => String::new(),
                Value::Text(text) => for_spreadsheet(text),
                _ => cell.to_json().to_string(),
            }))?;
        }
        Ok(writer.into_inner()?)
    }

    fn xlsx(&self) -> Result<Vec<u8>, rust_xlsxwriter::XlsxError> {
        use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook};
        let mut workbook = Workbook::new();
        // The time of writing would make the bytes differ from run to run.
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
        let sheet = workbook.add_worksheet();
        sheet.write_row_with_format(0, 0, &self.heads, &rust_xlsxwriter::Format::new().set_bold())?;
        for (row, cells) in (1..).zip(&self.rows) {
            for (column, cell) in (0..=u16::MAX).zip(cells) {
                match (cell, cell.to_f64()) {
                    (_, Some(number)) => sheet.write_number(row, column, number)?,
                    (Value::Boolean(flag), _) => sheet.write_boolean(row, column, *flag)?,
                    (Value::Text(text), _) => sheet.write_string(row, column, &**text)?,
                    _ => sheet,
                };
            }
        }
        sheet.set_freeze_panes(1, self.labels as u16)?.autofit();
        workbook.save_to_buffer()
    }
}
