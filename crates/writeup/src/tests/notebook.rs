//! Notebooks.

use serde_json::json;

use super::{grids, listed, open};

#[test]
fn a_notebook_is_its_markdown_and_the_richest_form_of_each_output() {
    let result = |data| json!({"output_type": "display_data", "data": data});
    let cells = json!([
        {"cell_type": "markdown", "source": ["We ran **1", "2** runs."]},
        {"cell_type": "raw", "source": "9"},
        {"cell_type": "code", "source": "print(9)", "outputs": [
            {"output_type": "stream", "name": "stdout", "text": "9\r3\r\n456  789\n"},
            {"output_type": "stream", "name": "stderr", "text": "warning 9"},
            result(json!({"image/png": "", "text/plain": "<Figure with 9 Axes>"})),
        ]},
        {"cell_type": "code", "source": "", "outputs": [
            result(json!({"text/html": "<table><tr><td>a<td>5</table>", "text/plain": "a 9"})),
            result(json!({"text/plain": ["6.5"], "application/json": {"a": 9}})),
        ]},
    ]);
    let writeup = open("a.ipynb", json!({"cells": cells}).to_string()).unwrap();
    assert_eq!(listed(&writeup), ["12", "3", "456", "789", "5", "6.5"]);
    let cells =
        writeup.figures().into_iter().map(|parts| writeup.locate(parts[0].start).line.unwrap());
    assert_eq!(cells.collect::<Vec<_>>(), [1, 3, 3, 3, 4, 4]);
    assert_eq!(grids(&writeup), ["a|5"]);
}

#[test]
fn a_damaged_notebook_says_where() {
    let error = open("a.ipynb", "{\"cells\": [\n<<<<<<< HEAD").unwrap_err();
    assert!(error.message.contains("as a notebook") && error.message.contains("line 2"), "{error}");
}
