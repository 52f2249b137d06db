//! Expected figures and cells follow Asciidoctor's manual. The tables agree with Asciidoctor.js.

use crate::read::latex::tests::{open_all, stated, states};
use crate::spliced;
use crate::tests::{bold, grids, listed, open};

#[test]
fn only_what_is_printed_is_read() {
    states(
        "a.adoc",
        &[
            (
                "is *1*, is _2_, is `3`, is https://a.org/5[4], is **5**, is [.big]#6#",
                "1 2 3 4 5 6",
            ),
            ("// is 1\nis 2\n\n////\nis 3\n////\n\n[comment]\nis 4", "2"),
            (":n: 525\n:m: {n}.5\n\nis {n}, is {m}\n\n:n: 2\nis {n}", "525 525.5 2"),
            (
                "is 0.91^2^, is latexmath:[2 \\times 10^{-3}]footnote:[It is 5.]",
                "RunsOn(0.91²) 0.002 5",
            ),
            ("is [.line-through]#1#", "1?"),
        ],
    );
    let source = "== Top 1.5\n\n.At 2.5\n[width=300]\nimage::a.png[A,200]\n\n----\n3.5\n----\n\n. <<s1,gain of 4.5>> <<s2>>";
    assert_eq!(listed(&open("a.adoc", source).unwrap()), ["1.5", "2.5", "4.5"]);
}

#[test]
fn a_conditional_is_decided_or_put_in_doubt() {
    states(
        "a.adoc",
        &[
            (":a:\n\nifdef::a[]\nis 1\nendif::[]\nifndef::a[]\nis 2\nendif::a[]", "1"),
            (":a:\n\nifdef::a+b[is 1]\nifdef::a,b[is 2]", "2"),
            (
                ":v: 2\n\nifeval::[{v} >= 2]\nis 1\nendif::[]\nifeval::[\"{v}\" != \"2\"]\nis 2\nendif::[]",
                "1",
            ),
            (":n: 1\nifdef::env-github[:n: 2]\n\nis {n}\n\nifdef::backend-pdf[is 3]", "2? 3?"),
        ],
    );
}

#[test]
fn included_files_are_read_and_rewritten() {
    let main = ":dir: part\n\ninclude::{dir}/b.adoc[leveloffset=+1]\ninclude::c.adoc[lines=2..3;5]\n\
        include::e.adoc[tag=x]\ninclude::absent.adoc[opts=optional]\n\nis {n}";
    let numbers = "\n:n: 525\n";
    let files = [
        ("a.adoc", main),
        ("part/b.adoc", "is 1,\ninclude::d.adoc[]"),
        ("part/d.adoc", numbers),
        ("c.adoc", "is 0,\nis 2,\nis 3,\nis 0,\nis 4,"),
        ("e.adoc", "is 0,\n// tag::x[]\nis 5\n// end::x[]\nis 0"),
    ];
    let writeup = open_all(&files).unwrap();
    assert_eq!((stated(&writeup), writeup.includes().count()), ("1 2 3 4 5 525".into(), 4));
    let figure = &writeup.figures()[5][0];
    assert_eq!(writeup.editable(figure).unwrap().0.path, "part/d.adoc");
    assert_eq!(spliced(numbers, writeup.rewrite(figure, 61.0).unwrap()), "\n:n: 61\n");
    let site = [("m/pages/a.adoc", "include::partial$b.adoc[]"), ("m/partials/b.adoc", "is 1")];
    assert_eq!(stated(&open_all(&site).unwrap()), "1");
    let error = open("a.adoc", "\ninclude::b.adoc[]").unwrap_err();
    assert_eq!(error.message, "a.adoc:2 includes b.adoc, which is absent");
}

#[test]
fn a_table_gives_its_cells() {
    for (source, expected) in [
        ("|===\n|a |b\n\n|x\ny\n|1.5\n|c\\|d |\n|===", "a|b / x y|1.5 / c|d|"),
        ("[cols=\"1,2*^\"]\n|===\n.2+|a 2+^|b\n|c\n|d\n|e 2*|1\n|===", "a|b|b / a|c|d / e|1|1"),
        (",===\na,b\n\"x, y\",1\n,===", "a|b / x, y|1"),
        ("[format=csv,separator=;]\n|===\na;b\n1;2\n|===", "a|b / 1|2"),
    ] {
        for line_end in ["\n", "\r\n"] {
            assert_eq!(grids(&open("a.adoc", source.replace('\n', line_end)).unwrap()), [expected]);
        }
    }
}

#[test]
fn a_table_has_its_title_its_anchor_and_its_bold() {
    let source = "[[main]]\n.Main results\n[cols=\"1,1,1s\"]\n|===\n|*1.5* s|2.5 |3.5\n|0.31** |0.2** |x\n|===";
    let writeup = open("a.adoc", source).unwrap();
    let table = &writeup.tables()[0];
    assert_eq!(writeup.excerpt(table.caption.clone().unwrap()), "Main results");
    assert_eq!(table.label.as_deref(), Some("main"));
    assert_eq!(grids(&writeup), ["1.5|2.5|3.5 / 0.31**|0.2**|x"]);
    assert_eq!(bold(&writeup), ["1.5", "2.5", "3.5"]);
    let markup = writeup.bold_markup(&writeup.figures()[0][0]).unwrap();
    assert_eq!(&source[markup.open.start..markup.close.end], "*1.5*");
}

#[test]
fn attributes_cannot_multiply_without_end() {
    let source = ":a: x\n".to_owned() + &":a: {a}{a}\n".repeat(40);
    assert!(open("a.adoc", source).unwrap_err().message.contains("limit"));
}
