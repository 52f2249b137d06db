//! Word files, written here as the few elements that each test is about.

use std::io::Write;

use retally_base::error::Result;

use super::{bold, grids, open};
use crate::Writeup;

const STYLES: &str = "\
    <w:style w:styleId='Up'><w:rPr><w:vertAlign w:val='superscript'/></w:rPr></w:style>\
    <w:style w:styleId='Note'><w:basedOn w:val='Draft'/></w:style>\
    <w:style w:styleId='Draft'><w:basedOn w:val='Note'/><w:rPr><w:vanish/></w:rPr></w:style>\
    <w:style w:styleId='Fett'><w:rPr><w:b/></w:rPr></w:style>\
    <w:style w:styleId='berschrift1'><w:name w:val='heading 1'/></w:style>";

fn document(body: &str) -> Result<Writeup> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, xml) in
        [("word/document.xml", &*format!("<w:body>{body}</w:body>")), ("word/styles.xml", STYLES)]
    {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        write!(archive, "<w:root>{xml}</w:root>").unwrap();
    }
    open("a.docx", archive.finish().unwrap().into_inner())
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn paragraph(style: &str, runs: &[String]) -> String {
    format!("<w:p><w:pPr><w:pStyle w:val='{style}'/></w:pPr>{}</w:p>", runs.concat())
}

fn text_of(runs: &[String]) -> String {
    document(&paragraph("", runs)).unwrap().text().into()
}

#[test]
fn what_is_deleted_or_hidden_is_left_out() {
    let deleted = "<w:del><w:r><w:delText>9</w:delText></w:r></w:del>".to_string();
    let body = [
        paragraph("", &[run("", "is &lt; "), deleted, format!("<w:ins>{}</w:ins>", run("", "1"))]),
        paragraph(
            "",
            &[format!("<w:moveFrom>{}</w:moveFrom>", run("", "is 2")), run("<w:vanish/>", "is 3")],
        ),
        format!(
            "<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{}</w:p></w:tc></w:tr></w:tbl>",
            run("", "is 4")
        ),
        paragraph("", &[run("", "is 5"), run("<w:rStyle w:val='Up'/>", "2")]),
        paragraph("Note", &[run("", "is 6"), run("<w:vanish w:val='0'/>", "is 7")]),
    ];
    assert_eq!(document(&body.concat()).unwrap().text(), "is < 1\nis 5²\nis 7");
}

#[test]
fn a_symbol_font_prints_its_own_glyphs() {
    let font = |name: &str, text| run(&format!("<w:rFonts w:ascii='{name}'/>"), text);
    let symbol = |font: &str| format!("<w:r><w:sym w:font='{font}' w:char='F02D'/></w:r>");
    assert_eq!(text_of(&[font("Symbol", "\u{f02d}1 b \u{b4} \u{f0b1} £ − ~")]), "−1 β × ± ≤ − ∼");
    assert_eq!(
        text_of(&[symbol("Symbol"), symbol("Wingdings"), font("Wingdings 3", "q")]),
        "−\u{fffd}\u{fffd}"
    );
    assert_eq!(text_of(&["<w:r><w:object/></w:r>".into(), run("", "5")]), "\u{fffd}5");
    let picture = |height| format!("<w:r><wp:inline><wp:extent cy='{height}'/></wp:inline></w:r>");
    assert_eq!(
        text_of(&[picture(90_000), run("", "5"), picture(900_000), run("", "6")]),
        "\u{fffd}5\t6"
    );
}

#[test]
fn an_equation_prints_its_structure() {
    let part =
        |name: &str, text: &str| format!("<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>");
    for (structure, expected) in [
        (format!("<m:rad><m:deg/>{}</m:rad>", part("e", "3")), "2√3"),
        (format!("<m:f>{}{}</m:f>", part("num", "1"), part("den", "3+4")), "2 1/(3+4)"),
        (format!("<m:d>{}</m:d>", part("e", "3")), "2(3)"),
        (
            format!(
                "<m:d><m:dPr><m:begChr m:val='['/><m:sepChr m:val=','/><m:endChr m:val=''/></m:dPr>{0}{0}</m:d>",
                part("e", "3")
            ),
            "2[3,3",
        ),
        (format!("<m:sSup><m:e/>{}</m:sSup>", part("sup", "-3")), "2⁻³"),
        (
            "<m:r><w:ins><w:rPr/><m:t>5</m:t></w:ins></m:r><m:r><w:del><m:t>6</m:t></w:del></m:r>"
                .into(),
            "25",
        ),
        (format!("<m:nary>{}</m:nary>", part("e", "3")), "2∫3"),
        (format!("<m:m><m:mr>{0}{0}</m:mr></m:m>", part("e", "3")), "2\t3\t3"),
    ] {
        assert_eq!(text_of(&[part("oMath", "2"), structure]), expected);
    }
}

#[test]
fn a_text_box_follows_the_paragraph_that_it_floats_beside() {
    let content = format!("<w:txbxContent>{}</w:txbxContent>", paragraph("", &[run("", "Boxed.")]));
    let text_box =
        format!("<w:r><mc:Choice>{content}</mc:Choice><mc:Fallback>{content}</mc:Fallback></w:r>");
    assert_eq!(text_of(&[run("", "It is 5"), text_box, run("", "60.")]), "It is 560.\nBoxed.");
}

#[test]
fn text_that_word_has_not_merged_is_refused() {
    assert!(document("<w:altChunk/>").unwrap_err().message.contains("embedded file"));
}

#[test]
fn merged_cells_span_and_bold_comes_from_runs_and_styles() {
    let cell = |properties: &str, content: String| {
        format!("<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>")
    };
    let plain = |text| paragraph("", &[run("", text)]);
    let rows = [
        "<w:trPr><w:gridBefore w:val='1'/></w:trPr>".to_string()
            + &cell("<w:gridSpan w:val='2'/>", plain("b")),
        cell("<w:vMerge w:val='restart'/>", plain("a"))
            + &cell("", paragraph("", &[run("<w:b/>", "1"), run("<w:b/>", ".5")]))
            + &cell("", paragraph("Fett", &[run("", "2")])),
        cell("<w:vMerge/>", plain("stale"))
            + &cell("", paragraph("Fett", &[run("<w:b w:val='0'/>", "3")]))
            + &format!(
                "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>",
                cell("", plain("4") + &plain("(5)"))
            ),
    ];
    let heading = paragraph("berschrift1", &[run("", "Results")]);
    let rows = rows.map(|row| format!("<w:tr>{row}</w:tr>")).concat();
    let writeup = document(&format!("{heading}{}<w:tbl>{rows}</w:tbl>", plain("Means."))).unwrap();
    assert_eq!(grids(&writeup), ["|b|b / a|1.5|2 / a|3|4 (5)"]);
    assert_eq!(bold(&writeup), ["1.5", "2"]);
    assert!(writeup.is_called(&writeup.tables()[0], "Results"));
}
