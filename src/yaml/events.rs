//! A safe view of libyaml's event parser, the one that PyYAML uses for Ansible.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use arcstr::ArcStr;
use libyaml_rs as sys;

use super::error::Error;
use crate::source::{FileId, Span};

pub(super) enum EventKind {
    DocumentStart,
    StreamEnd,
    /// To the event's anchor.
    Alias,
    /// If `plain`, the text decides the type.
    Scalar {
        text: ArcStr,
        plain: bool,
    },
    SequenceStart,
    MappingStart,
    CollectionEnd,
}

pub(super) struct Event {
    pub kind: EventKind,
    pub span: Span,
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub(super) struct Events<'text> {
    /// On the heap, because the parser keeps a pointer to itself.
    parser: *mut sys::yaml_parser_t,
    file: FileId,
    text: PhantomData<&'text str>,
}

impl<'text> Events<'text> {
    pub fn new(text: &'text str, file: FileId) -> Self {
        let parser = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: initialising fills the whole parser, and aborts rather than fails. `text` outlives it.
        unsafe {
            _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_input_string(parser, text.as_ptr(), text.len() as u64);
        }
        Self { parser, file, text: PhantomData }
    }

    pub fn next(&mut self) -> Result<Event, Error> {
        loop {
            let mut raw = MaybeUninit::uninit();
            // SAFETY: the parser is initialised. On success so is the event, which is copied before it is freed.
            let event = unsafe {
                if sys::yaml_parser_parse(self.parser, raw.as_mut_ptr()).fail {
                    return Err(self.error());
                }
                let event = self.copy(raw.assume_init_ref());
                sys::yaml_event_delete(raw.as_mut_ptr());
                event
            };
            if let Some(event) = event {
                return Ok(event);
            }
        }
    }

    /// `raw` must be an event that the parser made and that is not yet freed.
    unsafe fn copy(&self, raw: &sys::yaml_event_t) -> Option<Event> {
        let mut span = self.span(raw.start_mark);
        let none = std::ptr::null_mut();
        // SAFETY: the type says which field of the union is set, and its strings live as long as the event.
        unsafe {
            let (kind, anchor, tag) = match raw.type_ {
                sys::YAML_STREAM_START_EVENT | sys::YAML_DOCUMENT_END_EVENT => return None,
                sys::YAML_DOCUMENT_START_EVENT => (EventKind::DocumentStart, none, none),
                sys::YAML_ALIAS_EVENT => (EventKind::Alias, raw.data.alias.anchor, none),
                sys::YAML_SCALAR_EVENT => {
                    let scalar = raw.data.scalar;
                    let text = str::from_utf8(std::slice::from_raw_parts(scalar.value, scalar.length as usize))
                        .unwrap_or_default();
                    if raw.start_mark.line == raw.end_mark.line {
                        span.length = raw.end_mark.column.saturating_sub(raw.start_mark.column) as u32;
                    }
                    (EventKind::Scalar { text: text.into(), plain: scalar.plain_implicit }, scalar.anchor, scalar.tag)
                }
                sys::YAML_SEQUENCE_START_EVENT => {
                    (EventKind::SequenceStart, raw.data.sequence_start.anchor, raw.data.sequence_start.tag)
                }
                sys::YAML_MAPPING_START_EVENT => {
                    (EventKind::MappingStart, raw.data.mapping_start.anchor, raw.data.mapping_start.tag)
                }
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => (EventKind::CollectionEnd, none, none),
                _ => (EventKind::StreamEnd, none, none),
            };
            Some(Event { kind, span, anchor: string(anchor), tag: string(tag).filter(|tag| tag != "!") })
        }
    }

    fn error(&self) -> Error {
        // SAFETY: the parser is initialised, and its messages are null or static C strings.
        let (parser, problem, context) = unsafe {
            let parser = &*self.parser;
            (parser, string(parser.problem.cast()).unwrap_or_default(), string(parser.context.cast()))
        };
        if parser.error == sys::YAML_READER_ERROR {
            return Error::BadCharacter { offset: parser.problem_offset as usize };
        }
        let context = context.map(|context| (self.span(parser.context_mark), context));
        Error::Syntax { span: self.span(parser.problem_mark), problem, context }
    }

    fn span(&self, mark: sys::yaml_mark_t) -> Span {
        Span::new(self.file, mark.line as u32 + 1, mark.column as u32 + 1)
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made and initialised this box, and nothing uses it afterwards.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// `pointer` must be null or point to a C string.
unsafe fn string(pointer: *const u8) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer.cast()) }.to_string_lossy().into_owned())
}
