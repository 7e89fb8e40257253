//! Turns exits into plain `if`s, and shrinks the blocks that remain.
//!
//! `if (c) return; rest` becomes `if (c) {} else { rest }`. That needs no mask of departed lanes, and keeps a
//! divergent `continue` from making its loop look divergent. It runs on imported programs, whose constructs have
//! no results yet.

use crate::{Kind, Label, Program, Region};

/// Each exit that becomes an `if` nests what follows one level deeper.
const MAX_ADDED_DEPTH: usize = 32;

pub(super) fn structure(mut program: Program) -> Program {
    shrink_blocks(&mut program.body);
    program
}

fn shrink_blocks(region: &mut Region) {
    for mut statement in std::mem::take(&mut region.statements) {
        statement.regions_mut().for_each(shrink_blocks);
        if let Kind::Block(label, body) = &mut statement.kind
            && statement.results.is_empty()
        {
            fall_through(body, *label, MAX_ADDED_DEPTH);
            let before = first_exit(body, *label).unwrap_or(body.statements.len());
            region.statements.extend(body.statements.drain(..before));
            if body.statements.is_empty() && body.exit.is_some() {
                (region.exit, region.outputs) = (body.exit, body.outputs.clone());
                return;
            } else if body.is_empty() {
                continue;
            }
        }
        region.statements.push(statement);
    }
}

fn first_exit(region: &Region, label: Label) -> Option<usize> {
    region.statements.iter().position(|statement| statement.exits(&|exit| exit == label))
}

/// Removes exits to `label` from a region whose end leads straight to the label's.
fn fall_through(region: &mut Region, label: Label, depth: usize) {
    region.exit = region.exit.filter(|&exit| exit != label);
    let Some(first) = first_exit(region, label).filter(|_| depth > 0) else { return };
    if !region.statements[first].results.is_empty() || matches!(region.statements[first].kind, Kind::Loop(..)) {
        return;
    }
    if first + 1 < region.statements.len() || region.exit.is_some() {
        let Kind::If(arms) = &region.statements[first].kind else { return };
        let Some(closed) = arms.iter().position(|arm| !completes(arm)) else { return };
        let (rest, exit) = (region.statements.split_off(first + 1), region.exit.take());
        if let Some(open) = region.statements[first].regions_mut().nth(1 - closed).filter(|arm| completes(arm)) {
            open.statements.extend(rest);
            open.exit = exit;
        }
    }
    region.statements[first].regions_mut().for_each(|inner| fall_through(inner, label, depth - 1));
}

fn completes(region: &Region) -> bool {
    let last = region.statements.last().map(|statement| &statement.kind);
    region.exit.is_none() && !matches!(last, Some(Kind::If(arms)) if !arms.iter().any(completes))
}
