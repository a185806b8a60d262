//! libyaml's emitter, which is PyYAML's, behind a safe interface.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use libyaml_rs as sys;

/// Zero stands for libyaml's default.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    pub indent: i32,
    pub width: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Event<'a> {
    StreamStart,
    StreamEnd,
    DocumentStart {
        explicit: bool,
    },
    DocumentEnd {
        explicit: bool,
    },
    Start {
        mapping: bool,
        flow: bool,
        anchor: Option<&'a str>,
    },
    End {
        mapping: bool,
    },
    Alias(&'a str),
    /// Unless it may be `plain`, it is quoted.
    Scalar {
        text: &'a str,
        plain: bool,
    },
}

struct State {
    emitter: MaybeUninit<sys::yaml_emitter_t>,
    out: Vec<u8>,
}

/// The state points into itself, so it stays on the heap and is reached only through this one pointer.
pub(super) struct Emitter {
    state: *mut State,
    failed: bool,
}

/// # Safety
/// `out` points to a `Vec<u8>` that nothing else is using, and `buffer` to `size` bytes.
unsafe fn append(out: *mut c_void, buffer: *mut u8, size: u64) -> i32 {
    // SAFETY: by the contract above.
    unsafe { (*out.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(buffer, size as usize)) };
    1
}

impl Emitter {
    pub(super) fn new(layout: Layout) -> Self {
        let state = Box::into_raw(Box::new(State { emitter: MaybeUninit::uninit(), out: Vec::new() }));
        let mut this = Self { state, failed: false };
        // SAFETY: the emitter is initialised before it is set up, and `out` lives as long as it does.
        unsafe {
            this.failed = !sys::yaml_emitter_initialize(this.raw()).ok;
            sys::yaml_emitter_set_output(this.raw(), append, (&raw mut (*state).out).cast());
            sys::yaml_emitter_set_unicode(this.raw(), true);
            sys::yaml_emitter_set_indent(this.raw(), layout.indent);
            sys::yaml_emitter_set_width(this.raw(), layout.width);
        }
        this.emit(Event::StreamStart);
        this
    }

    fn raw(&self) -> *mut sys::yaml_emitter_t {
        // SAFETY: the state is alive until `drop`.
        unsafe { (&raw mut (*self.state).emitter).cast() }
    }

    /// The bytes flushed so far.
    pub(super) fn size(&self) -> usize {
        // SAFETY: the state is alive, and the emitter is not running.
        unsafe { (*self.state).out.len() }
    }

    pub(super) fn emit(&mut self, event: Event) {
        let mut raw = MaybeUninit::uninit();
        // SAFETY: only an event that was initialised is emitted, and the emitter takes it over.
        self.failed = self.failed
            || unsafe {
                !(initialise(raw.as_mut_ptr(), event) && sys::yaml_emitter_emit(self.raw(), raw.as_mut_ptr()).ok)
            };
    }

    /// Nothing, if any event was refused.
    pub(super) fn finish(&mut self) -> Option<String> {
        self.emit(Event::StreamEnd);
        // SAFETY: the state is alive, and the emitter is not running.
        let out = unsafe { std::mem::take(&mut (*self.state).out) };
        String::from_utf8(out).ok().filter(|_| !self.failed)
    }
}

/// # Safety
/// `raw` can be written to.
unsafe fn initialise(raw: *mut sys::yaml_event_t, event: Event) -> bool {
    let name = match event {
        Event::Start { anchor: Some(name), .. } | Event::Alias(name) => CString::new(name).ok(),
        _ => None,
    };
    let anchor = name.as_ref().map_or(null(), |name| name.as_ptr().cast());
    // SAFETY: libyaml copies the anchor and the text before it returns.
    let outcome = unsafe {
        match event {
            Event::StreamStart => sys::yaml_stream_start_event_initialize(raw, sys::YAML_UTF8_ENCODING),
            Event::StreamEnd => sys::yaml_stream_end_event_initialize(raw),
            Event::DocumentStart { explicit } => {
                sys::yaml_document_start_event_initialize(raw, null_mut(), null_mut(), null_mut(), !explicit)
            }
            Event::DocumentEnd { explicit } => sys::yaml_document_end_event_initialize(raw, !explicit),
            Event::Start { mapping: true, flow, .. } => {
                let style = if flow { sys::YAML_FLOW_MAPPING_STYLE } else { sys::YAML_BLOCK_MAPPING_STYLE };
                sys::yaml_mapping_start_event_initialize(raw, anchor, null(), true, style)
            }
            Event::Start { mapping: false, flow, .. } => {
                let style = if flow { sys::YAML_FLOW_SEQUENCE_STYLE } else { sys::YAML_BLOCK_SEQUENCE_STYLE };
                sys::yaml_sequence_start_event_initialize(raw, anchor, null(), true, style)
            }
            Event::End { mapping: true } => sys::yaml_mapping_end_event_initialize(raw),
            Event::End { mapping: false } => sys::yaml_sequence_end_event_initialize(raw),
            Event::Alias(_) if anchor.is_null() => return false,
            Event::Alias(_) => sys::yaml_alias_event_initialize(raw, anchor),
            Event::Scalar { text, plain } => {
                let Ok(length) = text.len().try_into() else { return false };
                let style = sys::YAML_PLAIN_SCALAR_STYLE;
                sys::yaml_scalar_event_initialize(raw, null(), null(), text.as_ptr(), length, plain, true, style)
            }
        }
    };
    outcome.ok
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: both were made in `new`, and are not used again.
        unsafe {
            sys::yaml_emitter_delete(self.raw());
            drop(Box::from_raw(self.state));
        }
    }
}
