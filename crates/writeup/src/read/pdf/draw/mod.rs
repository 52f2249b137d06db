//! Follows a page's drawing commands, and keeps only where its glyphs and straight lines fall.
//!
//! `hayro-syntax` parses the file and `hayro-font` reads its fonts. Images are never decoded, and
//! the work is bounded however often forms draw each other.

mod fonts;
mod formulas;
mod outlines;
mod paths;
mod text;
mod tidy;

use std::collections::HashSet;

use hayro_font::kurbo::{Affine, Rect};
use hayro_syntax::content::{Instruction, UntypedIter};
use hayro_syntax::object::{Array, Dict, Name, ObjRef, Object, Stream};
use hayro_syntax::page::Resources;
use hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use super::Refusal;
use super::page::Page;
use fonts::Fonts;
use paths::Path;
use retally_base::limits::NESTING;
use text::{Pen, TextStyle};

/// The bytes of drawing commands that any file may run, and how many more for each byte of it.
const COMMAND_BYTES: usize = 128 << 20;
const COMMAND_BYTES_PER_FILE_BYTE: usize = 32;
/// The most states that may be saved, or spans marked, and not yet closed.
const MOST_OPEN: usize = 1 << 16;
/// Follows every stream of commands. The parser stops in silence at damage, and then misses it.
const LAST_COMMAND: &[u8] = b"endofcommands";

/// Calls `take` with each page in turn, so that only one page's glyphs are held at a time.
pub fn each_page(
    bytes: &[u8],
    mut take: impl FnMut(Page) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => Refusal::Locked,
        _ => Refusal::Damaged,
    })?;
    let catalog: Dict = pdf.xref().get(pdf.xref().root_id()).unwrap_or_default();
    let count = catalog.get::<Dict>("Pages").and_then(|pages| pages.get::<usize>("Count"));
    if count.is_none_or(|count| count > pdf.pages().len()) {
        return Err(Refusal::Damaged);
    }
    let mut interpreter = Interpreter {
        hidden_layers: hidden_layers(&catalog).unwrap_or_default(),
        bytes_left: COMMAND_BYTES + COMMAND_BYTES_PER_FILE_BYTE * bytes.len(),
        ..Interpreter::default()
    };
    pdf.pages().iter().try_for_each(|page| take(interpreter.draw_page(page)?))
}

#[derive(Default)]
struct Interpreter<'a> {
    fonts: Fonts<'a>,
    hidden_layers: HashSet<ObjRef>,
    /// A plot draws the same marker many thousands of times, and once is enough to know it.
    textless_forms: HashSet<ObjRef>,
    open_forms: Vec<ObjRef>,
    bytes_left: usize,
    strings_shown: usize,
    page: Page,
    /// The box around all of the page's images.
    images: Option<Rect>,
}

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct State {
    transform: Affine,
    /// The box around the clipping path.
    clip: Rect,
    text: TextStyle,
}

/// What lasts for one stream of commands.
struct Frame<'r, 'a> {
    resources: &'r Resources<'a>,
    state: State,
    saved: Vec<State>,
    pen: Pen,
    path: Path,
    marked: Vec<MarkedSpan>,
}

/// A span of marked content that is still open.
struct MarkedSpan {
    first_glyph: usize,
    actual_text: Option<String>,
    is_hidden: bool,
}

impl<'a> Interpreter<'a> {
    fn draw_page(&mut self, page: &hayro_syntax::page::Page<'a>) -> Result<Page, Refusal> {
        let streams = match page.raw().get::<Object>("Contents") {
            Some(Object::Stream(stream)) => vec![stream],
            Some(Object::Array(parts)) => {
                let streams: Vec<Stream> = parts.filter_iter().collect();
                if streams.len() < parts.raw_iter().count() {
                    return Err(Refusal::Damaged);
                }
                streams
            }
            _ if page.raw().get_ref("Contents").is_some() => return Err(Refusal::Damaged),
            _ => Vec::new(),
        };
        let shown = page.intersected_crop_box();
        let clip = Rect::new(shown.x0, shown.y0, shown.x1, shown.y1);
        let state = State { transform: Affine::IDENTITY, clip, text: TextStyle::default() };
        self.run(&streams, page.resources(), state)?;
        let mut page = std::mem::take(&mut self.page);
        tidy::tidy(&mut page, self.images.take());
        formulas::flatten(&mut page);
        Ok(page)
    }

    fn run(
        &mut self,
        streams: &[Stream<'a>],
        resources: &Resources<'a>,
        state: State,
    ) -> Result<(), Refusal> {
        let mut commands = Vec::new();
        for stream in streams {
            let part = stream.decoded_data().map_err(|_| Refusal::Damaged)?;
            // Opening a stream takes about as long as running this many bytes.
            self.spend(part.len() + stream.dict().data().len() + 256)?;
            match commands.is_empty() {
                true => commands = part.into_owned(),
                false => commands.extend_from_slice(&part),
            }
            commands.push(b'\n');
        }
        commands.extend_from_slice(LAST_COMMAND);
        let (saved, marked, pen, path) = Default::default();
        let mut frame = Frame { resources, state, saved, pen, path, marked };
        let mut instructions = UntypedIter::new(&commands);
        while let Some(instruction) = instructions.next() {
            if **instruction.operator == *LAST_COMMAND {
                return Ok(());
            }
            self.obey(&instruction, &mut frame)?;
            if frame.saved.len() + frame.marked.len() > MOST_OPEN {
                return Err(Refusal::TooIntricate);
            }
        }
        Err(Refusal::Damaged)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(Refusal::TooIntricate)?;
        Ok(())
    }

    fn obey(
        &mut self,
        instruction: &Instruction,
        frame: &mut Frame<'_, 'a>,
    ) -> Result<(), Refusal> {
        let (mut buffer, mut count) = ([0.0; 6], 0);
        for operand in instruction.operands() {
            if let (Object::Number(number), Some(slot)) = (operand, buffer.get_mut(count)) {
                (*slot, count) = (number.as_f64(), count + 1);
            }
        }
        let (operator, numbers) = (&**instruction.operator, &buffer[..count]);
        let last = instruction.operands().last();
        match (operator, last) {
            (b"q", _) => frame.saved.push(frame.state.clone()),
            (b"Q", _) => frame.state = frame.saved.pop().unwrap_or_else(|| frame.state.clone()),
            (b"cm", _) if count == 6 => frame.state.transform *= Affine::new(buffer),
            (b"Do", Some(Object::Name(name))) => self.draw_object(name, frame)?,
            (b"BI", _) => self.note_image(&frame.state),
            (b"BMC" | b"BDC", properties) => self.open_span(properties, frame),
            (b"EMC", _) => self.close_span(frame),
            (b"Tf", _) => {
                if let (Some(Object::Name(name)), &[size]) =
                    (instruction.operands().next(), numbers)
                {
                    frame.state.text.font = Some(self.fonts.named(name, frame.resources)?);
                    frame.state.text.size = size;
                }
            }
            (b"BT" | b"'" | b"\"" | [b'T', _], _) => {
                frame.pen.obey(operator, numbers, &mut frame.state.text);
                if let Some(shown @ (Object::String(_) | Object::Array(_))) = last {
                    self.strings_shown += 1;
                    frame.pen.show(shown, &frame.state, &mut self.fonts, &mut self.page.glyphs)?;
                }
            }
            _ => frame.path.obey(operator, numbers, &mut frame.state, &mut self.page.rules),
        }
        Ok(())
    }

    /// Draws a form, or notes where an image lies.
    fn draw_object(&mut self, name: &Name, frame: &Frame<'_, 'a>) -> Result<(), Refusal> {
        let Some(id) = frame.resources.x_objects.get_ref(name) else { return Ok(()) };
        if self.textless_forms.contains(&id) {
            return Ok(());
        }
        let object = frame.resources.get_x_object(name).ok_or(Refusal::Damaged)?;
        let keys = object.dict();
        if keys.get::<Name>("Subtype").is_none_or(|subtype| *subtype != *b"Form") {
            self.note_image(&frame.state);
            return self.spend(keys.data().len());
        } else if keys.get_ref("OC").is_some_and(|layer| self.hidden_layers.contains(&layer)) {
            return self.spend(keys.data().len());
        } else if self.open_forms.contains(&id) || self.open_forms.len() >= NESTING {
            return Err(Refusal::Damaged);
        }
        let mut state = frame.state.clone();
        state.transform *= keys.get("Matrix").map_or(Affine::IDENTITY, Affine::new);
        if let Some([x0, y0, x1, y1]) = keys.get::<[f64; 4]>("BBox") {
            let bounds = state.transform.transform_rect_bbox(Rect::new(x0, y0, x1, y1));
            state.clip = state.clip.intersect(bounds);
        }
        let own: Option<Dict> = keys.get("Resources");
        self.spend(own.as_ref().map_or(0, |own| own.data().len()))?;
        let (own, strings_before) = (own.map(Resources::new), self.strings_shown);
        self.open_forms.push(id);
        self.run(&[object], own.as_ref().unwrap_or(frame.resources), state)?;
        self.open_forms.pop();
        if self.strings_shown == strings_before {
            self.textless_forms.insert(id);
        }
        Ok(())
    }

    fn note_image(&mut self, state: &State) {
        let image = state.transform.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        self.images = Some(self.images.map_or(image, |others| others.union(image)));
    }

    fn open_span(&self, properties: Option<&Object>, frame: &mut Frame) {
        let named = &frame.resources.properties;
        let (layer, actual_text) = match properties {
            Some(Object::Name(name)) => {
                (named.get_ref(name), named.get(name).as_ref().and_then(actual_text))
            }
            Some(Object::Dict(properties)) => (None, actual_text(properties)),
            _ => (None, None),
        };
        let is_hidden = layer.is_some_and(|layer| self.hidden_layers.contains(&layer));
        frame.marked.push(MarkedSpan {
            first_glyph: self.page.glyphs.len(),
            actual_text,
            is_hidden,
        });
    }

    fn close_span(&mut self, frame: &mut Frame) {
        match frame.marked.pop() {
            Some(span) if span.is_hidden => self.page.glyphs.truncate(span.first_glyph),
            Some(MarkedSpan { first_glyph, actual_text: Some(text), .. }) => {
                tidy::respell(&mut self.page.glyphs, first_glyph, &text);
            }
            _ => {}
        }
    }
}

/// The text that a span says that it prints.
fn actual_text(properties: &Dict) -> Option<String> {
    let text = properties.get::<hayro_syntax::object::String>("ActualText")?;
    let bytes = text.as_bytes();
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) => Some(encoding.decode(bytes).0.into_owned()),
        None => bytes.is_ascii().then(|| String::from_utf8_lossy(bytes).into_owned()),
    }
}

/// The layers that are switched off when the file opens.
fn hidden_layers(catalog: &Dict) -> Option<HashSet<ObjRef>> {
    let off: Array = catalog.get::<Dict>("OCProperties")?.get::<Dict>("D")?.get("OFF")?;
    Some(off.raw_iter().filter_map(|layer| layer.as_obj_ref()).collect())
}
