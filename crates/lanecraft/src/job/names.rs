//! Finds what a NAME stands for in a shader's interface.

use lanecraft_ir::image::ImageType;
use lanecraft_spirv::{Block, Descriptors, Interface, Member, Resource, ResourceKind};

use crate::value::Shape;

/// The name that push constants have even in a stripped module.
const PUSH_CONSTANT: &str = "push_constant";

/// Stands for the block that an image or a sampler lacks.
static NO_BLOCK: Block = Block { name: String::new(), instance: String::new(), members: Vec::new() };

/// A name that does not lead to one thing, or a thing that no name led to.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum NameError {
    #[error("the shader has no resource `{name}`; {}", listed("its resources go by these names", .valid))]
    Unknown { name: String, valid: Vec<String> },
    #[error("`{name}` is ambiguous: it may be {}", .meanings.join(" or "))]
    Ambiguous { name: String, meanings: Vec<String> },
    #[error("the shader has no specialization constant `{name}`; {}", listed("its constants are", .valid))]
    UnknownConstant { name: String, valid: Vec<String> },
    #[error("`{name}` takes no {what}")]
    WrongKind { name: String, what: &'static str },
    #[error("`{0}` has an index, but is not in an array of descriptors")]
    NotAnArray(String),
    #[error("`{name}` is past the end of an array of {length} descriptors")]
    PastTheEnd { name: String, length: u32 },
    #[error("`{0}` is an array of descriptors: pick one, as in `{0}[0]`")]
    NeedsIndex(String),
    #[error("`{first}` and `{second}` fill the same thing")]
    FilledTwice { first: String, second: String },
    /// Each of `missing` is a `NAME=SOURCE` that would do.
    #[error("nothing fills all that the shader uses; add, for example, --in {}", .missing.join(" --in "))]
    Unfilled { missing: Vec<String> },
    #[error("`{0}` has no buffer: no input fills it, or it is a push constant")]
    NoBuffer(String),
    #[error("`{0}` must be a whole buffer, filled by nothing else, to share one")]
    CannotShare(String),
    #[error("`{0}` leads in a circle: one of the names needs a value")]
    Circular(String),
}

fn listed(title: &str, lines: &[String]) -> String {
    if lines.is_empty() { "it has none".to_owned() } else { format!("{title}:\n  {}", lines.join("\n  ")) }
}

/// A descriptor's set, binding and index.
pub(super) type Place = (u32, u32, u32);

/// A block, one of its members, an image or a sampler.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target<'a> {
    /// `None` for push constants.
    pub resource: Option<&'a Resource>,
    pub block: &'a Block,
    pub index: Option<u32>,
    /// `None` for the whole block, which is also what its only member stands for.
    pub member: Option<&'a Member>,
}

impl<'a> Target<'a> {
    /// Every block, image and sampler, whole.
    pub fn all(interface: &'a Interface) -> impl Iterator<Item = Self> {
        let bound = interface.resources.iter().flat_map(|it| {
            let stand_in = (it.kind.image().is_some() || it.kind.has_sampler()).then_some(&NO_BLOCK);
            it.blocks.iter().chain(stand_in).map(move |block| (Some(it), block))
        });
        let blocks = bound.chain(interface.push_constants.iter().map(|block| (None, block)));
        blocks.map(|(resource, block)| Self { resource, block, index: None, member: None })
    }

    pub fn find(interface: &'a Interface, name: &str) -> Result<Self, NameError> {
        let (plain, index) = without_index(name).map_or((name.to_owned(), None), |(plain, index)| (plain, Some(index)));
        let mut found: Vec<_> = Self::all(interface).filter_map(|block| block.matching(&plain)).collect();
        // As in GLSL, a member that needs its instance's name does not hide another thing's own name.
        let rank = |it: &Self| (it.is_used(), it.member.is_none() || it.block.instance.is_empty());
        let best = found.iter().map(rank).max();
        found.retain(|it| Some(rank(it)) == best);
        found.dedup_by_key(|it| it.binding());
        match found[..] {
            [] => Err(NameError::Unknown {
                name: name.to_owned(),
                valid: Self::all(interface).map(Self::describe).collect(),
            }),
            [only] => {
                Self { member: only.member.filter(|_| only.block.members.len() > 1), ..only }.indexed(index, name)
            }
            _ => {
                let unique = |it: &Self| {
                    let owner = it.own_names().find(|own| *own != plain).unwrap_or_default();
                    it.member.map_or(format!("`{owner}`"), |member| format!("`{owner}.{}`", member.name))
                };
                Err(NameError::Ambiguous { name: name.to_owned(), meanings: found.iter().map(unique).collect() })
            }
        }
    }

    /// The most natural name that leads back to it.
    pub fn name(&self, interface: &Interface) -> String {
        let leads_back = |name: &String| {
            let found = Target::find(interface, name);
            found.is_ok_and(|it| {
                std::ptr::eq(it.block, self.block) && (it.binding(), it.member) == (self.binding(), self.member)
            })
        };
        let index = self.index.map_or_else(String::new, |index| format!("[{index}]"));
        let suffix = self.member.map_or_else(String::new, |member| format!(".{}", member.name));
        // The shader's own code names such members alone. A stripped module's `_0` would say less than its binding.
        let is_anonymous = self.block.instance.is_empty() && !self.block.name.is_empty();
        let alone = self.member.or(self.only_member()).filter(|_| is_anonymous).map(|it| it.name.clone());
        let mut names = alone.into_iter().chain(self.own_names().map(|own| format!("{own}{index}{suffix}")));
        names
            .find(leads_back)
            .unwrap_or_else(|| format!("{}{index}{suffix}", self.own_names().last().unwrap_or_default()))
    }

    /// Its set and binding, unless it is a push constant.
    pub fn binding(&self) -> Option<(u32, u32)> {
        self.resource.map(|it| (it.set, it.binding))
    }

    /// The one descriptor that it lies in. `name` is for errors.
    pub fn place(&self, name: &str) -> Result<Place, NameError> {
        let resource = self.resource.ok_or_else(|| NameError::NoBuffer(name.to_owned()))?;
        let index = self.index.or((resource.descriptors == Descriptors::Single).then_some(0));
        Ok((resource.set, resource.binding, index.ok_or_else(|| NameError::NeedsIndex(name.to_owned()))?))
    }

    pub fn is_used(&self) -> bool {
        self.resource.is_none_or(|it| it.used)
    }

    pub fn image(&self) -> Option<ImageType> {
        self.resource?.kind.image()
    }

    pub fn is_sampler(&self) -> bool {
        self.resource.is_some_and(|it| it.kind == ResourceKind::Sampler)
    }

    pub fn descriptors(&self) -> Descriptors {
        self.resource.map_or(Descriptors::Single, |it| it.descriptors)
    }

    pub fn only_member(&self) -> Option<&'a Member> {
        self.block.members.first().filter(|_| self.block.members.len() == 1)
    }

    /// Its offset in the buffer.
    pub fn offset(&self) -> u64 {
        self.member.map_or(0, |member| member.offset.into())
    }

    pub fn shape(&self) -> Shape {
        self.member.map_or_else(|| Shape::record(&self.block.members), |member| Shape::of(&member.layout))
    }

    fn own_names(&self) -> impl Iterator<Item = String> {
        let place = self.binding().map_or(PUSH_CONSTANT.to_owned(), |(set, binding)| format!("{set}:{binding}"));
        let own = self.resource.map(|it| it.name.clone()).unwrap_or_default();
        [own, self.block.instance.clone(), self.block.name.clone(), place].into_iter().filter(|name| !name.is_empty())
    }

    fn matching(self, name: &str) -> Option<Self> {
        if self.own_names().any(|own| own == name) {
            return Some(self);
        }
        let unqualified = self.own_names().find_map(|own| name.strip_prefix(&own)?.strip_prefix('.'));
        let member = self.block.members.iter().find(|member| member.name == name || Some(&*member.name) == unqualified);
        member.map(|member| Self { member: Some(member), ..self })
    }

    fn indexed(self, index: Option<u32>, name: &str) -> Result<Self, NameError> {
        match (self.descriptors(), index) {
            (Descriptors::Single, Some(_)) => Err(NameError::NotAnArray(name.to_owned())),
            (Descriptors::Array(length), Some(index)) if index >= length => {
                Err(NameError::PastTheEnd { name: name.to_owned(), length })
            }
            _ => Ok(Self { index, ..self }),
        }
    }

    fn describe(self) -> String {
        let members: Vec<_> = self.block.members.iter().map(|member| &*member.name).collect();
        let about = match self.image() {
            Some(_) => "an image".into(),
            None if self.is_sampler() => "a sampler".into(),
            None => format!("members: {}", members.join(", ")),
        };
        format!("{} ({about})", self.own_names().collect::<Vec<_>>().join(", "))
    }
}

/// Splits `data[2].scale` into `data.scale` and 2.
fn without_index(name: &str) -> Option<(String, u32)> {
    let (before, rest) = name.split_once('[')?;
    let (index, after) = rest.split_once(']')?;
    Some((format!("{before}{after}"), index.parse().ok()?))
}
