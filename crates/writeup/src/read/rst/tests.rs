//! Expected figures and cells follow the specification, and agree with docutils 0.19 where the
//! source is valid by itself.

use crate::read::latex::tests::{open_all, stated, states};
use crate::spliced;
use crate::tests::{bold, finds, grids, listed, open};

#[test]
fn only_what_is_printed_is_read() {
    states(
        "a.rst",
        &[
            ("is **1**, is *2*, is ``3``, is `4 <http://a.org/5>`_, is 6 [7]_", "1 2 3 4 6"),
            (r"is **3**\ k, is **4**k", "RunsOn(3k) RunsOn(4k)"),
            (".. is 1\n   is 2\n\n   is 3\n\nis 4\n\n..\n\n   is 5", "4 5"),
            (".. note:: It is 1\n   :name: is 2\n\n   It is 3\n\n.. [1] It is 4", "1 3 4"),
            ("is |n|, is |m|\n\n.. |n| replace:: 525\n.. |m| replace:: **2**", "525 2"),
            (".. |s| unicode:: U+002E\n   :trim:\n\nis 1 |s| 5, is |minus|\\ 2", "1.5 -2"),
            (r"is :math:`2 \times 10^{-3}`, is 0.91\ :sup:`2`", "0.002 RunsOn(0.91²)"),
            (".. math::\n\n   \\text{is } -5", "-5"),
        ],
    );
    let source = "Top 1.5\n=======\n\n.. figure:: a-2.png\n   :width: 300\n\n   At 2.5\n\nRun::\n\n   3.5\n\nSee :pep:`8`, `gain of 4.5 <a/6>`_.";
    assert_eq!(listed(&open("a.rst", source).unwrap()), ["1.5", "2.5", "4.5"]);
}

#[test]
fn included_files_are_read_and_rewritten() {
    let main = ".. include:: part/b.rst\n.. include:: <isonum.txt>\n.. include:: /c.txt\n   :start-after: from\n   :end-before: to\n\nis |n|\n\n::\n\n   .. include:: absent.rst";
    let numbers = ".. |n| replace:: 525\n\nis 2";
    let files = [
        ("doc/a.rst", main),
        ("doc/part/b.rst", "is 1\n\n.. include:: d.rst"),
        ("doc/part/d.rst", numbers),
        ("doc/c.txt", "is 0 from is 3 to is 0"),
    ];
    let writeup = open_all(&files).unwrap();
    assert_eq!((stated(&writeup), writeup.includes().count()), ("1 2 3 525".into(), 3));
    let figure = &writeup.figures()[3][0];
    assert_eq!(writeup.editable(figure).unwrap().0.path, "doc/part/d.rst");
    assert_eq!(
        spliced(numbers, writeup.rewrite(figure, 61.0).unwrap()),
        numbers.replace("525", "61")
    );
    for (name, words) in
        [("b.rst", "a.rst:1 includes b.rst, which is absent"), ("a.rst", "includes itself")]
    {
        let error = open_all(&[("a.rst", &format!(".. include:: {name}"))]).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

const GRID: &str = "\
+------+-----------+
|      | Score     |
| Name +-----+-----+
|      | a   | b   |
+======+=====+=====+
| 表 x | 1.5 |**2**|
| y    +-----+-----+
|      | 3   |     |
+------+-----+-----+";

const SIMPLE: &str = "\
=====  ===  ===
Name   Score
-----  --------
..     a    b
=====  ===  ===
x      1.5  2 and more
       z
y      3
=====  ===  ===";

const LIST: &str = "\
.. _main:

.. list-table:: Main results
   :widths: 10 20

   * - Name
     - a
   * -
       x
     - -1.5";

#[test]
fn each_kind_of_table_gives_its_cells() {
    let csv =
        ".. csv-table:: Main\n   :header: \"Name\", \"a\"\n\n   \"x,\n   y\", \"1,500\"\n   z, 2";
    for (source, expected) in [
        (GRID, "Name|Score|Score / Name|a|b / 表 x y|1.5|2 / 表 x y|3|"),
        (SIMPLE, "Name|Score|Score / |a|b / x|1.5 z|2 and more / y|3|"),
        ("=== =\n✔\u{fe0f}  1\n=== =", "✔\u{fe0f}|1"),
        ("== =\n\\  1\n== =", "|1"),
        (LIST, "Name|a / x|-1.5"),
        (csv, "Name|a / x, y|1,500 / z|2"),
    ] {
        for line_end in ["\n", "\r\n"] {
            assert_eq!(grids(&open("a.rst", source.replace('\n', line_end)).unwrap()), [expected]);
        }
    }
    let files =
        [("a.rst", ".. csv-table::\n   :file: b.csv\n   :delim: ;"), ("b.csv", "a;b\n1;2\n")];
    assert_eq!(grids(&open_all(&files).unwrap()), ["a|b / 1|2"]);
    assert_eq!(bold(&open("a.rst", GRID).unwrap()), ["2"]);
    finds("a.rst", &[(LIST, "* - x - {}", "-1.5"), (csv, "z, {}", "2"), (SIMPLE, "y {}", "3")]);
}

#[test]
fn a_table_has_its_title_and_its_name() {
    let titled =
        format!(".. table:: Main results\n   :name: main\n\n   {}", GRID.replace('\n', "\n   "));
    for source in [LIST, &titled] {
        let writeup = open("a.rst", source).unwrap();
        let table = &writeup.tables()[0];
        assert_eq!(writeup.excerpt(table.caption.clone().unwrap()), "Main results");
        assert_eq!(table.label.as_deref(), Some("main"));
    }
}

#[test]
fn a_table_that_does_not_line_up_keeps_its_figures_and_has_no_cells() {
    for source in [GRID.replace("1.5", "11.5"), SIMPLE.replace("1.5 ", "11.5")] {
        let writeup = open("a.rst", source).unwrap();
        assert!(writeup.tables()[0].unrecovered.is_some());
        assert!(listed(&writeup).contains(&"11.5".to_string()));
    }
}

#[test]
fn substitutions_cannot_multiply_without_end() {
    let source = format!("|a|\n\n.. |a| replace:: {}", "|a| ".repeat(100));
    assert!(open("a.rst", source).unwrap_err().message.contains("limit"));
}
