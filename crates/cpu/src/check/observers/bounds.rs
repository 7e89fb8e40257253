//! Accesses out of bounds, images of the wrong format, and descriptor indices that differ between lanes without saying so.

use lanecraft_ir::{Base, Kind, Purpose};

use crate::check::finding::{Findings, Spot, spot};
use crate::interpreter::{Landing, Observer, Step};
use crate::{Finding, FindingKind, printf};

#[derive(Default)]
pub(in crate::check) struct Bounds {
    pub findings: Findings<(FindingKind, Spot, Option<lanecraft_ir::Variable>)>,
}

impl<'p> Observer<'p> for Bounds {
    fn computed(&mut self, step: &Step<'_, 'p>) {
        let Kind::Print(format) = step.statement.kind else { return };
        let (info, location) = (&step.program.declarations.formats[format], step.statement.location);
        let (kind, help) = match info.purpose {
            Purpose::Message => return,
            Purpose::OutOfBounds => {
                (FindingKind::OutOfBounds, "guard the access with the image's size, or clamp its coordinates")
            }
            Purpose::WrongFormat => (
                FindingKind::FormatMismatch,
                "declare the image's own format and kind of number, or bind a view that has the declared ones",
            ),
        };
        for lane in step.active {
            self.findings.add((kind, spot(location), None), || {
                let numbers: Vec<_> = step.statement.operands.iter().map(|&it| step.registers.get(it, lane)).collect();
                let finding = Finding::error(kind, printf::format(info, &numbers), help);
                finding.at(step.program, location, format!("in {}", step.invocation(lane)))
            });
        }
    }

    fn accessed(&mut self, step: &Step<'_, 'p>, landing: &Landing) {
        let (location, Some(address)) = (step.statement.location, step.statement.address()) else { return };
        for (lane, miss) in &landing.misses {
            self.findings.add((FindingKind::OutOfBounds, spot(location), address.variable()), || {
                let help = "guard the access, or make the array larger. An unsigned index that has wrapped round shows as negative";
                let finding =
                    Finding::error(FindingKind::OutOfBounds, miss.describe(step.program, step.statement), help);
                finding.at(step.program, location, format!("in {}", step.invocation(*lane)))
            });
        }
        let Base::Descriptor { variable, index, non_uniform: false } = address.base else { return };
        let mut indices = step.active.map(|lane| (lane, step.registers.get(index, lane)));
        let Some((first, (lane, other))) =
            indices.next().and_then(|first| Some((first, indices.find(|other| other.1 != first.1)?)))
        else {
            return;
        };
        self.findings.add((FindingKind::UndefinedOperation, spot(Default::default()), Some(variable)), || {
            let name = step.program.declarations.variables[variable].name.escape_debug();
            let message =
                format!("the descriptor index of `{name}` differs between lanes, but is not marked as non-uniform");
            let label =
                format!("it is {} in {}, and {other} in {}", first.1, step.invocation(first.0), step.invocation(lane));
            Finding::error(FindingKind::UndefinedOperation, message, "wrap the index in `nonuniformEXT(...)`").at(
                step.program,
                location,
                label,
            )
        });
    }
}
