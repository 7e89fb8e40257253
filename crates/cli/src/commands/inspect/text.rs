//! A shader's description as text.

use super::description::{Block, Description, Member, Resource};
use crate::terminal;

/// All but the remarks.
pub fn lines(shader: &Description) -> Vec<String> {
    let mut lines = terminal::table(&[
        ["entry point".into(), shader.entry.clone()],
        ["workgroup size".into(), terminal::extent(shader.workgroup_size)],
        ["shared memory".into(), format!("{} bytes", shader.shared_bytes)],
        ["capabilities".into(), shader.capabilities.join(", ")],
        ["JIT gang width".into(), shader.gang_width.map_or("none".into(), |width| width.to_string())],
    ]);
    lines.extend(shader.resources.iter().flat_map(resource));
    lines.extend(shader.push_constants.iter().flat_map(|it| block("push_constant", it, "", "read")));
    if !shader.constants.is_empty() {
        let constants = shader
            .constants
            .iter()
            .map(|it| [format!("    id {}", it.id), it.type_name.clone(), it.name.clone(), format!("= {}", it.value)]);
        lines.extend([String::new(), "specialization constants".to_owned()]);
        lines.extend(terminal::table(&constants.collect::<Vec<_>>()));
    }
    lines
}

fn resource(resource: &Resource) -> Vec<String> {
    let title = format!("{}:{} {}", resource.set, resource.binding, resource.kind);
    let length = resource.descriptors.map_or_else(String::new, |length| length.to_string());
    let brackets = if resource.is_array { format!("[{length}]") } else { String::new() };
    let access = match (resource.used, resource.written) {
        (false, _) => "unused",
        (true, false) => "read",
        (true, true) => "written",
    };
    if resource.blocks.is_empty() {
        let image = resource.image.as_ref().map(|it| format!(", {}, {}", it.shape, it.format.unwrap_or(it.type_name)));
        let named = format!("{title} {}", resource.name);
        return vec![String::new(), format!("{}{brackets} ({access}{})", named.trim_end(), image.unwrap_or_default())];
    }
    resource.blocks.iter().flat_map(|it| block(&title, it, &brackets, access)).collect()
}

fn block(title: &str, block: &Block, brackets: &str, access: &str) -> Vec<String> {
    let words = [title, &block.name, &block.instance].into_iter().filter(|word| !word.is_empty());
    let heading = format!("{}{brackets} ({access}, {} fixed bytes)", words.collect::<Vec<_>>().join(" "), block.size);
    [String::new(), heading].into_iter().chain(terminal::table(&rows(&block.members, "    "))).collect()
}

fn rows(members: &[Member], indent: &str) -> Vec<[String; 4]> {
    let member = |it: &Member| {
        let strides: Vec<_> = it.strides.iter().map(u32::to_string).collect();
        let strides = if strides.is_empty() { String::new() } else { format!("stride {}", strides.join(", ")) };
        let own = [format!("{indent}{}", it.name), it.type_name.clone(), format!("offset {}", it.offset), strides];
        [own].into_iter().chain(rows(&it.members, &format!("{indent}  ")))
    };
    members.iter().flat_map(member).collect()
}
