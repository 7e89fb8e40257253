//! Answers glslang's calls for included files.

use std::ffi::{CString, c_char, c_void};

use glslang_sys as sys;

use crate::include::{Header, Includer, Request};
use crate::isolated::Extend;

/// For a `callbacks_ctx` that points to a [`Context`]. Nothing is freed before the context is.
pub(super) const TABLE: sys::glsl_include_callbacks_t = sys::glsl_include_callbacks_t {
    include_local: Some(include::<true>),
    include_system: Some(include::<false>),
    free_include_result: None,
};

pub(super) struct Context<'a, 'b> {
    includer: &'a mut Includer<'b>,
    extend: Extend<'a>,
    /// Owns the strings that glslang reads until it has finished.
    answers: Vec<(CString, String)>,
    /// glslang copies this as soon as a call returns.
    result: Option<sys::glsl_include_result_t>,
    /// After a quoted path fails, glslang asks again as if it were in brackets, and shows only that answer.
    failure: Option<String>,
}

impl<'a, 'b> Context<'a, 'b> {
    pub fn new(includer: &'a mut Includer<'b>, extend: Extend<'a>) -> Self {
        Self { includer, extend, answers: vec![], result: None, failure: None }
    }

    fn answer(&mut self, request: Request) -> *mut sys::glsl_include_result_t {
        let (quoted, known) = (request.quoted, self.includer.distinct_bytes());
        let header = self.failure.take().map_or_else(|| self.includer.include(request), Err).unwrap_or_else(|reason| {
            self.failure = quoted.then(|| reason.clone());
            // With no name, the text is an error message.
            Header { name: String::new(), text: reason }
        });
        (self.extend)(self.includer.distinct_bytes() - known);
        self.answers.push((CString::new(header.name).unwrap_or_default(), header.text));
        let (name, text) = &self.answers[self.answers.len() - 1];
        self.result.insert(sys::glsl_include_result_t {
            header_name: name.as_ptr(),
            header_data: text.as_ptr().cast(),
            header_length: text.len(),
        })
    }
}

unsafe extern "C" fn include<const QUOTED: bool>(
    context: *mut c_void,
    header: *const c_char,
    includer: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: glslang passes two C strings, and the context that it was given, which nothing else uses meanwhile.
    let (context, header, includer) =
        unsafe { (&mut *context.cast::<Context<'_, '_>>(), super::text(header), super::text(includer)) };
    context.answer(Request { header, includer, quoted: QUOTED, depth })
}
