//! Kinds of value that several sections of a contract take.

use super::Spanned;
use super::item::Item;
use retally_writeup::Quote;

pub fn decimal_mark(item: Item) -> Option<char> {
    item.choice(&[(".", '.'), (",", ',')])
}

pub fn quote(item: Item, by: &[String]) -> Option<Spanned<Quote>> {
    let parsed = Quote::parse(item.str()?, by).map_err(|cause| item.complain(cause, None));
    parsed.ok().map(|quote| item.spanned(quote))
}

pub fn reason(item: Item) -> Option<Spanned<String>> {
    item.must_be("a reason, in words", Some(item.text()?).filter(|text| !text.trim().is_empty()))
}
