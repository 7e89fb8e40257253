//! What goes into a dispatch, and what comes out.

use std::fmt;
use std::time::Duration;

use lanecraft_report::Location;

use crate::{Block, Buffer, Descriptors, Error, Interface, Resource, Result, View};

/// What one binding holds.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// One for each descriptor, in the order of the shader's array.
    pub views: Vec<View>,
}

impl Binding {
    /// One descriptor for a whole buffer.
    pub fn new(set: u32, binding: u32, buffer: &Buffer) -> Self {
        Self { set, binding, views: vec![buffer.view()] }
    }
}

/// The arguments of one dispatch.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    /// Workgroups along x, y and z; one by default.
    pub groups: [u32; 3],
    /// Every binding that the shader uses; others are ignored.
    pub bindings: &'a [Binding],
    /// At least the bytes of the shader's push constant block.
    pub push_constants: &'a [u8],
    /// How long the shader may run before that is a fault.
    pub timeout: Option<Duration>,
}

impl Default for Dispatch<'_> {
    fn default() -> Self {
        Self { groups: [1; 3], bindings: &[], push_constants: &[], timeout: None }
    }
}

impl Dispatch<'_> {
    /// What is missing is the caller's mistake on any device, though the CPU would see only an access out of bounds.
    pub(super) fn check(&self, interface: &Interface) -> Result<()> {
        let (needed, given) = (interface.push_constants.as_ref().map_or(0, Block::size), self.push_constants.len());
        if (given as u64) < needed {
            return Err(Error::PushConstants { needed, given });
        }
        for resource @ &Resource { set, binding, descriptors, .. } in interface.resources.iter().filter(|it| it.used) {
            let found = self.bindings.iter().find(|it| (it.set, it.binding) == (set, binding));
            let given = found.map_or(0, |it| it.views.len());
            let needed = match descriptors {
                Descriptors::Single => 1,
                Descriptors::Array(length) => length as usize,
                Descriptors::Unbounded => given.max(1),
            };
            if given != needed {
                return Err(Error::Descriptors { set, binding, needed, given });
            }
            found.into_iter().flat_map(|it| &it.views).try_for_each(|view| view.check_for(resource))?;
        }
        Ok(())
    }
}

/// A dispatch that has finished.
#[derive(Clone, Debug)]
pub struct Run {
    /// How long it took, by a Vulkan device's own clock where there is one.
    pub elapsed: Duration,
    /// What the shader printed with `debugPrintfEXT`, in a stable order. Vulkan devices give none.
    pub messages: Vec<Message>,
}

/// One call of `debugPrintfEXT`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Message {
    /// The caller's `gl_GlobalInvocationID`.
    pub invocation: [u32; 3],
    /// Its `gl_WorkGroupID`.
    pub workgroup: [u32; 3],
    /// Its `gl_LocalInvocationID`.
    pub local: [u32; 3],
    /// Where the call is.
    pub location: Option<Location>,
    /// The formatted text.
    pub text: String,
}

/// The text, after its invocation.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.invocation;
        write!(f, "[invocation {x},{y},{z}] {}", self.text.trim_end_matches('\n'))
    }
}
