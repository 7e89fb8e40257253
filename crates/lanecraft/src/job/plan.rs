//! Decides which inputs fill which descriptor, before any of them is read.

use lanecraft_spirv::{Descriptors, Interface};

use super::image::size_pattern;
use super::names::Target;
use crate::{Input, NameError};

/// Enough for an error to show the pattern.
const MOST_MISSING: usize = 16;

/// An input and what it fills.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub target: Target<'a>,
    pub input: &'a Input<'a>,
}

/// The inputs of one descriptor or of the push constants: a whole block or none, then members that go over it.
/// Never empty, and each target has its index.
pub(super) type Layers<'a> = Vec<Entry<'a>>;

/// One item for each descriptor that is filled, in order, and one for push constants.
pub(super) fn plan<'a>(
    interface: &'a Interface,
    inputs: &'a [(String, Input<'a>)],
) -> Result<Vec<Layers<'a>>, NameError> {
    let entries = resolve(interface, inputs)?;
    let mut blocks: Vec<_> = Target::all(interface).filter(|it| !it.is_sampler()).collect();
    blocks.dedup_by_key(|block| block.binding());
    let (mut planned, mut missing) = (vec![], vec![]);
    for block in blocks {
        let own: Vec<_> = entries.iter().filter(|entry| entry.target.binding() == block.binding()).copied().collect();
        if let Some(blank) = blank(block, &entries).filter(|_| own.is_empty()) {
            planned.push(vec![blank]);
            continue;
        } else if own.is_empty() {
            let index = (block.descriptors() == Descriptors::Unbounded).then_some(0);
            missing.extend(block.is_used().then_some(Target { index, ..block }));
            continue;
        }
        for index in indices(block, &own)? {
            if missing.len() >= MOST_MISSING {
                break;
            }
            let layers = layers(&own, index);
            missing.extend(uncovered(Target { index, ..block }, &layers));
            planned.push(layers);
        }
    }
    let suggest = |it: &Target<'_>| match it.image() {
        Some(ty) if ty.axes() == 2 && it.resource.is_some_and(|it| !it.written) => {
            format!("{}=FILE.png", it.name(interface))
        }
        Some(ty) => format!("{}=zeros:{}", it.name(interface), size_pattern(ty)),
        None => format!("{}=zeros{}", it.name(interface), it.shape().runtime_array().map_or("", |_| ":N")),
    };
    if missing.is_empty() {
        Ok(planned)
    } else {
        Err(NameError::Unfilled { missing: missing.iter().map(suggest).collect() })
    }
}

/// An image that is only written needs no input, if there is another to take its size from.
fn blank<'a>(target: Target<'a>, entries: &[Entry<'a>]) -> Option<Entry<'a>> {
    let resource = target.resource.filter(|it| it.write_only && it.descriptors == Descriptors::Single)?;
    let axes = |target: Target<'_>| target.image().map(|ty| ty.axes());
    let has_model = entries.iter().any(|entry| axes(entry.target) == axes(target));
    has_model.then_some(Entry { name: &resource.name, target, input: &Input::Zeros(None) })
}

/// Orders them so that the more specific comes later.
fn resolve<'a>(interface: &'a Interface, inputs: &'a [(String, Input<'a>)]) -> Result<Vec<Entry<'a>>, NameError> {
    let mut entries: Vec<Entry<'a>> = vec![];
    for (name, input) in inputs {
        let target = Target::find(interface, name)?;
        if target.is_sampler() {
            return Err(NameError::WrongKind { name: name.clone(), what: "input, since it is a sampler" });
        }
        let key = |it: Target<'a>| (it.binding(), it.index, it.member.map(|member| member.offset));
        if let Some(first) = entries.iter().find(|entry| key(entry.target) == key(target)) {
            return Err(NameError::FilledTwice { first: first.name.to_owned(), second: name.clone() });
        }
        entries.push(Entry { name, target, input });
    }
    entries.sort_by_key(|entry| (entry.target.index.is_some(), entry.target.member.is_some()));
    Ok(entries)
}

/// An unbounded array is as long as the highest index given.
fn indices(block: Target<'_>, own: &[Entry<'_>]) -> Result<impl Iterator<Item = Option<u32>> + use<>, NameError> {
    let (last, is_array) = match block.descriptors() {
        Descriptors::Single => (0, false),
        Descriptors::Array(length) => (length.saturating_sub(1), true),
        Descriptors::Unbounded => {
            let highest = own.iter().filter_map(|entry| entry.target.index).max();
            (highest.ok_or_else(|| NameError::NeedsIndex(own[0].name.to_owned()))?, true)
        }
    };
    Ok((0..=last).map(move |index| is_array.then_some(index)))
}

fn layers<'a>(own: &[Entry<'a>], index: Option<u32>) -> Layers<'a> {
    let mut layers: Layers<'a> = vec![];
    for entry in own.iter().filter(|entry| entry.target.index.is_none() || entry.target.index == index) {
        layers.retain(|below| entry.target.member.is_some() && below.target.member != entry.target.member);
        layers.push(Entry { target: Target { index, ..entry.target }, ..*entry });
    }
    layers
}

fn uncovered<'a>(whole: Target<'a>, layers: &[Entry<'a>]) -> Vec<Target<'a>> {
    let Some(first) = layers.first().map(|entry| entry.target) else { return vec![whole] };
    let members = first.block.members.iter().map(|member| Target { member: Some(member), ..first });
    members
        .filter(|it| layers.iter().all(|entry| entry.target.member.is_some_and(|given| Some(given) != it.member)))
        .collect()
}
