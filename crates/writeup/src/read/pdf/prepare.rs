//! Mends, in memory, what `pdf-extract` would skip, misread or never return from.

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document, Object, ObjectId, Stream};

use retally_base::limits::NESTING;

/// The most forms that one page may draw, counting those that forms draw.
const MOST_FORMS: usize = 100_000;

/// Where TeX's T1 encoding has characters that a bitmap font names only by their codes.
const T1_NAMES: [(&str, &str); 9] = [
    ("a16", "quotedblleft"),
    ("a17", "quotedblright"),
    ("a21", "endash"),
    ("a22", "emdash"),
    ("a27", "ff"),
    ("a28", "fi"),
    ("a29", "fl"),
    ("a30", "ffi"),
    ("a31", "ffl"),
];

/// `None` if the document is past mending.
pub fn prepare(document: &mut Document) -> Option<()> {
    let ids: Vec<ObjectId> = document.objects.keys().copied().collect();
    for id in ids {
        if let Some(font) = mended_bitmap_font(document, id) {
            document.set_object(id, font);
        } else if let Ok(Object::Stream(stream)) = document.get_object_mut(id) {
            // The library would run an image's pixels as drawing commands.
            if is_named(&stream.dict, b"Subtype", b"Image") {
                stream.set_plain_content(Vec::new());
            } else if is_named(&stream.dict, b"Subtype", b"Form")
                && let Some(content) = without_shorthand(&content_of(stream))
            {
                stream.set_plain_content(content);
            }
        }
    }
    for id in document.get_pages().into_values() {
        let resources = inherited_resources(document, document.get_dictionary(id).ok()?)?;
        let mut visits = MOST_FORMS;
        if resources
            .is_some_and(|resources| !forms_end(document, resources, &mut Vec::new(), &mut visits))
        {
            return None;
        }
        if let Some(content) = without_shorthand(&document.get_page_content(id).ok()?) {
            document.change_page_content(id, content).ok()?;
        }
    }
    Some(())
}

/// A Type 3 font with its widths in the usual thousandths, and with TeX's ligatures named.
fn mended_bitmap_font(document: &Document, id: ObjectId) -> Option<Dictionary> {
    let font =
        document.get_dictionary(id).ok().filter(|font| is_named(font, b"Subtype", b"Type3"))?;
    let array = |holder: &Dictionary, key: &[u8]| {
        holder.get_deref(key, document).and_then(Object::as_array).ok().cloned()
    };
    let scale = 1000.0 * array(font, b"FontMatrix")?.first()?.as_float().ok()?;
    let scaled = |width: &Object| Object::Real(width.as_float().unwrap_or_default() * scale);
    let mut mended = font.clone();
    mended.set("Widths", array(font, b"Widths")?.iter().map(scaled).collect::<Vec<_>>());
    if let Some(encoding) = entry(document, font, b"Encoding")
        && let Some(differences) = array(encoding, b"Differences")
    {
        let renamed = |item: Object| match T1_NAMES
            .iter()
            .find(|(code, _)| item.as_name().is_ok_and(|name| name == code.as_bytes()))
        {
            Some((_, name)) => Object::from(*name),
            None => item,
        };
        let mut encoding = encoding.clone();
        encoding.set("Differences", differences.into_iter().map(renamed).collect::<Vec<_>>());
        mended.set("Encoding", encoding);
    }
    Some(mended)
}

/// Spells out the two operators that start a line and show text, if there are any.
fn without_shorthand(content: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr2(b'\'', b'"', content)?;
    let operations = Content::decode(content).ok()?.operations;
    let is_shorthand = |operation: &Operation| ["'", "\""].contains(&operation.operator.as_str());
    operations.iter().find(|operation| is_shorthand(operation))?;
    let spelled = operations.into_iter().flat_map(|mut operation| {
        if !is_shorthand(&operation) {
            return vec![operation];
        }
        let show = Operation::new("Tj", Vec::from_iter(operation.operands.pop()));
        let spacing = ["Tw", "Tc"]
            .into_iter()
            .zip(operation.operands)
            .map(|(operator, space)| Operation::new(operator, vec![space]));
        spacing.chain([Operation::new("T*", Vec::new()), show]).collect()
    });
    Content { operations: spelled.collect::<Vec<_>>() }.encode().ok()
}

fn is_named(dictionary: &Dictionary, key: &[u8], name: &[u8]) -> bool {
    dictionary.get(key).and_then(Object::as_name).is_ok_and(|found| found == name)
}

fn entry<'a>(
    document: &'a Document,
    dictionary: &'a Dictionary,
    key: &[u8],
) -> Option<&'a Dictionary> {
    dictionary.get_deref(key, document).and_then(Object::as_dict).ok()
}

/// `None` if the page's ancestors go round in a circle, which would overflow the library's stack.
fn inherited_resources<'a>(
    document: &'a Document,
    page: &'a Dictionary,
) -> Option<Option<&'a Dictionary>> {
    let mut ancestors = std::iter::successors(Some(page), |node| entry(document, node, b"Parent"));
    let lineage: Vec<_> = ancestors.by_ref().take(NESTING).collect();
    ancestors
        .next()
        .is_none()
        .then(|| lineage.into_iter().find_map(|node| entry(document, node, b"Resources")))
}

/// Whether every form that these resources name stops drawing others, as the library assumes.
fn forms_end<'a>(
    document: &'a Document,
    resources: &'a Dictionary,
    open: &mut Vec<&'a Stream>,
    visits: &mut usize,
) -> bool {
    let drawn = open.last().map(|form| drawn_by(form));
    let named = entry(document, resources, b"XObject").into_iter().flat_map(Dictionary::iter);
    named.filter(|(name, _)| drawn.as_ref().is_none_or(|drawn| drawn.contains(name))).all(
        |(_, object)| {
            let Ok((_, Object::Stream(form))) = document.dereference(object) else { return true };
            if open.len() >= NESTING || *visits == 0 {
                return false;
            }
            *visits -= 1;
            open.push(form);
            let ends = forms_end(
                document,
                entry(document, &form.dict, b"Resources").unwrap_or(resources),
                open,
                visits,
            );
            open.pop();
            ends
        },
    )
}

fn drawn_by(form: &Stream) -> Vec<Vec<u8>> {
    let operations = Content::decode(&content_of(form)).map(|content| content.operations);
    let draws =
        operations.unwrap_or_default().into_iter().filter(|operation| operation.operator == "Do");
    draws.filter_map(|draw| Some(draw.operands.first()?.as_name().ok()?.to_vec())).collect()
}

fn content_of(stream: &Stream) -> Vec<u8> {
    stream.decompressed_content().unwrap_or_else(|_| stream.content.clone())
}
