//! PDFs that real programs made, and small ones written out here to hold one oddity each.

use retally_base::error::{Error, Kind};

use crate::Writeup;

macro_rules! fixtures {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../../../../fixtures/pdf/", $name, ".pdf")))),*]
    };
}
const REPORTS: [(&str, &[u8]); 6] =
    fixtures!["pdflatex", "publisher", "xelatex", "typst", "chromium", "libreoffice"];

fn open(bytes: &[u8]) -> Result<Writeup, Error> {
    Writeup::read("a.pdf", bytes, '.', &mut |_| Ok(None))
}

/// A PDF with a page for each of `pages`. They may use Helvetica as `/F`, its bold as `/B`, the
/// font `/S` that `odd_font` describes, and the form `/X`. `map` is object 4, and the layer `/Off` is off.
fn pdf_with(pages: &[&str], form: &str, odd_font: &str, map: &str) -> Vec<u8> {
    let stream = |keys: &str, data: &str| {
        format!("<<{keys}/Length {}>>\nstream\n{data}\nendstream", data.len())
    };
    let font = |keys: &str| format!("<</Type/Font/Subtype/Type1{keys}>>");
    let [plain, bold, odd] =
        ["/BaseFont/Helvetica", "/BaseFont/Helvetica-Bold", odd_font].map(font);
    let resources =
        format!("/Font<</F{plain}/B{bold}/S{odd}>>/XObject<</X 3 0 R>>/Properties<</Off 5 0 R>>");
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 6 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R/OCProperties<</D<</OFF[5 0 R]>>>>>>".into(),
        format!(
            "<</Type/Pages/Kids[{kids}]/Count {}/MediaBox[0 0 600 800]/Resources<<{resources}>>>>",
            pages.len()
        ),
        stream("/Subtype/Form/BBox[0 0 200 100]", form),
        stream("", &format!("begincmap 1 beginbfchar {map} endbfchar endcmap")),
        "<</Type/OCG>>".into(),
    ];
    for content in pages {
        objects.push(format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R>>", objects.len() + 2));
        objects.push(stream("", content));
    }
    let (mut pdf, mut table) = ("%PDF-1.5\n".to_string(), "0000000000 65535 f \n".to_string());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, pdf.len());
    format!("{pdf}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF").into()
}

fn text_of(content: &str, form: &str) -> String {
    open(&pdf_with(&[content], form, "", "")).unwrap().text().into()
}

fn at(x: u32, y: u32, text: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n")
}

/// Rows of cells that `|` parts, 14 points apart from the height `top`, at the places `columns`.
fn rows(top: u32, columns: &[u32], rows: &[&str]) -> String {
    let row = |(cells, index): (&&str, u32)| -> String {
        cells.split('|').zip(columns).map(|(text, &x)| at(x, top - 14 * index, text)).collect()
    };
    rows.iter().zip(0..).map(row).collect()
}

/// Each table as its caption and then its rows, or the reason why it has none.
fn tables_of(writeup: &Writeup) -> Vec<String> {
    let describe = |table: &crate::Table| {
        let cell = |row, column| match table.cell_at(row, column) {
            Some(cell) => writeup.excerpt(cell.span.clone()),
            None => String::new(),
        };
        let row =
            |row| (0..table.columns).map(|column| cell(row, column)).collect::<Vec<_>>().join("|");
        let caption = table.caption.clone().map(|span| writeup.excerpt(span));
        let lines =
            caption.into_iter().chain(table.unrecovered.clone()).chain((0..table.rows).map(row));
        lines.collect::<Vec<_>>().join("; ")
    };
    writeup.tables().iter().map(describe).collect()
}

fn tables_in(pages: &[&str]) -> Vec<String> {
    tables_of(&open(&pdf_with(pages, "", "", "")).unwrap())
}

#[test]
fn every_program_prints_the_same_report() {
    for (name, bytes) in REPORTS {
        let writeup = open(bytes).unwrap();
        let text = writeup.text().replace(['\u{ad}', ' ', '\n'], "");
        let expected = "wescored2,350positions.Themeanshiftis−67.25points,withp<0.001andaspreadof4.5±0.75.\
                        Thesmallesteffectis1.2×10⁻⁵inall.Recallreaches0.91²atbest.Thelargegroupwins44games,";
        assert!(text.contains(expected), "{name}: {}", writeup.text());
        let table = "Table 1: Main results.; ||News|News|Patents|Patents; \
                     Family|Size|Accuracy|Loss|Accuracy|Loss; \
                     Heron|small|61.5|1.25|58.1|2.75; Heron|large|72.4|0.95||2.15; \
                     Plover|small|55.3|−1.65|49.8|3.05; Plover|large|68.9|1.05|63.2|2.45";
        assert_eq!(tables_of(&writeup), [table], "{name}");
        for (figure, is_bold) in
            [("44", true), ("72.4", true), ("63.2", true), ("61.5", false), ("2.45", false)]
        {
            let start = writeup.text().find(figure).unwrap();
            assert_eq!(
                writeup.is_bold(&(start..start + figure.len())),
                is_bold,
                "{name}: {figure}"
            );
        }
    }
}

#[test]
fn a_sign_is_read_by_its_shape_whatever_its_font_calls_it() {
    let signs = [
        ("minus", "−"),
        ("less", "<"),
        ("greater", ">"),
        ("equal", "="),
        ("plus", "+"),
        ("plusminus", "±"),
    ];
    for (name, sign) in signs {
        // A digit, a bracket, a space, a control code, a private code, a backquote and a thorn.
        for stated in ["0032", "0029", "0020", "0003", "e088", "0060", "00fe"] {
            let font =
                format!("/BaseFont/Symbol/Encoding<</Differences[65/{name}]>>/ToUnicode 4 0 R");
            let content = "BT /F 10 Tf 50 700 Td (is ) Tj /S 10 Tf (A) Tj /F 10 Tf (0.4) Tj ET";
            let writeup =
                open(&pdf_with(&[content], "", &font, &format!("<41> <{stated}>"))).unwrap();
            assert_eq!(writeup.text(), format!("is {sign}0.4"), "{name} as {stated}");
        }
    }
}

#[test]
fn a_glyph_that_cannot_be_named_never_vanishes() {
    let content = "BT /F 10 Tf 50 700 Td (is ) Tj /S 10 Tf (A) Tj /F 10 Tf (0.4) Tj ET";
    let font = "/BaseFont/AdvPi/FirstChar 65/LastChar 65/Widths[800]/Encoding<</Differences[65/C0]>>/ToUnicode 4 0 R";
    for (stated, read) in
        [("0000", "�"), ("000c", "�"), ("e088", "�"), ("200b", "�"), ("00ad", "-")]
    {
        let writeup = open(&pdf_with(&[content], "", font, &format!("<41> <{stated}>"))).unwrap();
        assert_eq!(writeup.text(), format!("is {read}0.4"), "{stated}");
    }
    let stated = content.replace("(A) Tj", "/Span <</ActualText <feff2212>>> BDC (A) Tj EMC");
    assert_eq!(open(&pdf_with(&[&stated], "", font, "<41> <e088>")).unwrap().text(), "is −0.4");
    let drawn = at(50, 700, "is") + "62 702.5 6 0.5 re f " + &at(69, 700, "0.4");
    assert_eq!(text_of(&drawn, ""), "is �0.4");
}

#[test]
fn only_what_a_reader_sees_is_read() {
    let shown = at(50, 700, "is 1");
    for unseen in [
        at(700, 300, "is 2"),
        format!("q 0 0 9 9 re W n {} Q", at(50, 300, "is 2")),
        format!("q 3 Tr {} Q", at(50, 300, "is 2")),
        format!("/OC /Off BDC {} EMC", at(50, 300, "is 2")),
        "/X Do".into(),
    ] {
        assert_eq!(text_of(&format!("{unseen} {shown}"), &at(50, 300, "is 2")), "is 1", "{unseen}");
    }
    assert_eq!(text_of(&format!("/Span <</ActualText (is 2)>> BDC {shown} EMC"), ""), "is 1");
    assert_eq!(text_of(&format!("3 Tr {shown}"), ""), "is 1", "a scan's text has no ink");
    assert_eq!(text_of(&format!("60 0 500 800 re W n {}", at(50, 700, "-125")), ""), "-125");
}

#[test]
fn a_second_printing_counts_once() {
    let twice = |text: &str| format!("{} 1 0 0 1 0.3 0 cm {0}", at(50, 700, text));
    assert_eq!(text_of(&twice("wins 44 of 1,100"), ""), "wins 44 of 1,100");
    assert_eq!(text_of(&twice("4"), ""), "4");
}

#[test]
fn letter_spacing_that_jumps_a_column_joins_no_digits() {
    assert_eq!(text_of("BT /F 10 Tf 50 700 Td (1) Tj 30 Tc (23) Tj ET", ""), "12\t3");
    assert_eq!(text_of("BT /F 10 Tf 50 700 Td 1.5 Tc (2350) Tj ET", ""), "2350");
}

#[test]
fn a_fraction_is_read_as_one_and_an_underline_makes_none() {
    let fraction = at(50, 700, "is")
        + &at(62, 707, "12")
        + "62 702.3 11.1 0.4 re f "
        + &at(62, 693, "50")
        + &at(77, 700, "of all");
    assert_eq!(text_of(&fraction, ""), "is 12⁄50 of all");
    let underlined = at(62, 707, "12") + "62 705.3 11.1 0.4 re f " + &at(62, 695, "50");
    assert!(!text_of(&underlined, "").contains('⁄'));
}

#[test]
fn line_numbers_go_but_a_column_of_ranks_stays() {
    let words = "and so the sentence runs on";
    let numbered = |first: u32, count: u32| -> String {
        (0..count)
            .map(|line| {
                at(30, 700 - 14 * line, &(first + line).to_string())
                    + &at(60, 700 - 14 * line, words)
            })
            .collect()
    };
    let writeup = open(&pdf_with(&[&numbered(8, 4), &numbered(12, 1)], "", "", "")).unwrap();
    assert_eq!(writeup.text(), [words; 5].join(" "));
    let ranks = [
        "1|a model with a long name|0.9",
        "2|another with a long name|0.8",
        "3|a third with a long name|0.7",
    ];
    assert!(text_of(&rows(700, &[30, 60, 250], &ranks), "").contains("2\tanother"));
}

#[test]
fn forms_cannot_make_endless_work() {
    let many = "/X Do\n".repeat(3000) + &at(50, 700, "is 1");
    assert_eq!(text_of(&many, &"1 1 m 2 2 l S\n".repeat(3000)), "is 1");
    let refusal =
        |content: &str, form: &str| open(&pdf_with(&[content], form, "", "")).unwrap_err();
    assert!(refusal("/X Do", "/X Do /X Do").message.contains("damaged"));
    let crowded = refusal(&many, &at(0, 0, &"1".repeat(1000)));
    assert!(crowded.kind == Kind::CouldNotRun && crowded.message.contains("glyphs of one page"));
    assert!(refusal(&"q ".repeat(100_000), "").message.contains("drawing commands"));
}

#[test]
fn a_pdf_with_a_part_missing_is_refused() {
    let whole =
        String::from_utf8(pdf_with(&[&at(50, 700, "is 1"), &at(50, 700, "is 2")], "", "", ""))
            .unwrap();
    for (sound, damaged) in [
        ("8 0 R ]", "      ]"),
        ("Contents 9", "Contents 0"),
        ("(is 2)", "(is 2 "),
        ("BT /F", "BT /G"),
    ] {
        let error = open(whole.replace(sound, damaged).as_bytes()).unwrap_err();
        assert!(error.message.contains("damaged"), "{damaged}: {error:?}");
    }
}

#[test]
fn a_table_goes_on_over_a_page_break() {
    let columns = [100, 200, 260];
    let first = at(100, 90, "Table 1: Scores")
        + &rows(70, &columns, &["Model|A|B", "Heron|1.5|2.5", "Stilt||4.5"]);
    let expected =
        "Table 1: Scores; Model|A|B; Heron|1.5|2.5; Stilt||4.5; Wren|5.5|6.5; Tern|7.5|8.5";
    let rest = ["Model|A|B", "Wren|5.5|6.5", "Tern|7.5|8.5"];
    assert_eq!(tables_in(&[&first, &rows(750, &columns, &rest)]), [expected]);
    assert_eq!(tables_in(&[&first, &rows(750, &columns, &rest[1..])]), [expected]);
    let narrower = tables_in(&[&first, &rows(750, &columns, &["Wren||6.5", "Tern||8.5"])]);
    assert!(narrower[1].contains("its columns cannot be matched"), "{narrower:?}");
}

#[test]
fn a_second_table_never_takes_the_headings_of_the_first() {
    let both = ["Model|A|B", "Heron|1.5|2.5", "Stilt|3.5|4.5", "Model|C|D", "Heron|5.5|6.5"];
    assert_eq!(
        tables_in(&[&rows(700, &[100, 200, 260], &both)]),
        [both[..3].join("; "), both[3..].join("; ")]
    );
}

#[test]
fn a_column_is_never_guessed() {
    let caption = at(100, 720, "Table 1: Scores");
    let body = |top| rows(top, &[100, 200, 260, 320], &["Heron|1.5|2.5|3.5", "Stilt|4.5|5.5|6.5"]);
    let between = caption.clone() + &rows(700, &[100, 230, 290], &["Model|A|B"]) + &body(686);
    assert_eq!(tables_in(&[&between]), ["Table 1: Scores; a heading stands between two columns"]);
    let header = rows(700, &[100, 200, 260, 320], &["Model|A|B|C"]);
    let spanning =
        caption.clone() + &header + &body(686) + &rows(658, &[100, 230, 320], &["Wren|7.5|8.5"]);
    assert!(
        !tables_in(&[&spanning])[0].contains("7.5"),
        "a figure between two columns is left out"
    );
    let vague = at(100, 734, "Table 1: Scores")
        + &at(240, 714, "News")
        + &rows(700, &[100, 200, 260, 320], &["Model|A|B|A"])
        + &body(686);
    assert_eq!(
        tables_in(&[&vague]),
        ["Table 1: Scores; it is not clear which columns a heading spans"]
    );
}

#[test]
fn a_caption_goes_with_its_own_table() {
    let table =
        |top, last: &str| rows(top, &[100, 200, 260], &["Model|A|B", &format!("Heron|1.5|{last}")]);
    let above = at(100, 720, "Table 1: First")
        + &table(700, "2.5")
        + &at(100, 650, "Table 2: Second")
        + &table(630, "3.5");
    let below = table(700, "2.5")
        + &at(100, 666, "Table 1: First")
        + &table(630, "3.5")
        + &at(100, 596, "Table 2: Second");
    let expected =
        ["Table 1: First; Model|A|B; Heron|1.5|2.5", "Table 2: Second; Model|A|B; Heron|1.5|3.5"];
    assert_eq!(tables_in(&[&above]), expected);
    assert_eq!(tables_in(&[&below]), expected);
    assert_eq!(tables_in(&[&at(100, 60, "Table 1: First"), &table(750, "2.5")]), expected[..1]);
}

#[test]
fn a_table_set_sideways_reads_as_any() {
    let upright = rows(500, &[100, 200, 260], &["Model|A|B", "Heron|1.5|2.5", "Stilt|3.5|4.5"]);
    assert_eq!(
        tables_in(&[&format!("0 1 -1 0 600 0 cm {upright}")]),
        ["Model|A|B; Heron|1.5|2.5; Stilt|3.5|4.5"]
    );
}

#[test]
fn a_space_from_macos_is_one_space() {
    let content = "BT /F 10 Tf 50 700 Td (is) Tj /S 10 Tf ( ) Tj /F 10 Tf (0.4) Tj ET";
    let pdf =
        pdf_with(&[content], "", "/BaseFont/Helvetica/ToUnicode 4 0 R", "<20> <0009000d002000a0>");
    assert_eq!(open(&pdf).unwrap().text(), "is 0.4");
}

#[test]
fn damage_never_reaches_a_panic_of_ours() {
    let table = at(100, 720, "Table 1: Scores")
        + &at(215, 700, "News")
        + "200 696 80 1 re f "
        + &rows(686, &[100, 200, 260], &["Model|A|B", "Panel", "Heron|1.5|2.5", "|(0.1)|(0.2)"]);
    let sound = pdf_with(
        &[&table, &rows(750, &[100, 200, 260], &["Stilt|3.5|4.5", "Wren|5.5|6.5"])],
        "",
        "",
        "",
    );
    let digits: Vec<usize> = (0..sound.len()).filter(|&at| sound[at].is_ascii_digit()).collect();
    let (mut state, mut read) = (1_u64, 0);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for _ in 0..300 {
        let mut bytes = sound.clone();
        (0..4).for_each(|_| bytes[digits[below(digits.len())]] = b"0123456789-."[below(12)]);
        // Not through `open`, which would report a panic as damage.
        if let Ok((lines, tables)) = super::lines_and_tables(&bytes) {
            let mut scribe = crate::scribe::Scribe::default();
            let passages = super::paragraphs::write(lines, &mut scribe);
            tables.write(&passages, &mut scribe);
            read += 1;
        }
    }
    assert!(read > 100, "only {read} of the damaged files were read");
}
