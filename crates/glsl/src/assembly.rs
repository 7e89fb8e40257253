//! Finds the line of each instruction in SPIR-V assembly, which the assembler does not keep.

use lanecraft_report::Source;

/// The line of each instruction's opcode, in order.
pub fn instruction_lines(source: &Source) -> Vec<u32> {
    let (mut lines, mut quoted, mut escaped) = (Vec::new(), false, false);
    for (number, line) in (source.first_line..).zip(source.text.lines()) {
        let mut code = String::new();
        for character in line.chars() {
            match character {
                _ if std::mem::take(&mut escaped) => {}
                '\\' => escaped = true,
                '"' => quoted = !quoted,
                ';' if !quoted => break,
                _ => code.extend((!quoted).then_some(character)),
            }
        }
        let is_opcode = |word: &&str| word.strip_prefix("Op").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        lines.extend(code.split_whitespace().filter(is_opcode).map(|_| number));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_strings_and_operands_are_no_instructions() {
        let text = "; OpNop\nOpSource OpenCL_C 1 %f \"a \\\" OpNop\n OpNop\"\n\n%OpX = OpTypeVoid OpNop ; OpNop";
        assert_eq!(instruction_lines(&Source::new("a", text).starting_at(10)), [11, 14, 14]);
    }
}
