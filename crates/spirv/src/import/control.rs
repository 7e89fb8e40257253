//! Rebuilds nested control flow from SPIR-V's merge instructions, and inlines calls.
//!
//! A branch either runs off the end of the region being built, leaves an enclosing construct, or goes on to a block
//! that nothing else leads to, whose instructions then simply follow.

use lanecraft_ir::{Kind, Label, Region, Space, Term, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::{Importer, Place};
use crate::error::Limit;
use crate::module::{Function, Instruction, Span, literal};
use crate::types::Shape;
use crate::{Error, Id, Result};

/// One inlined call.
struct Frame<'a> {
    function: &'a Function,
    /// The block around the whole function.
    label: Label,
    result: Option<&'a Place>,
    /// The blocks that enclosing constructs go on with, innermost last, and the exit that leads to each.
    targets: Vec<(Id, Label)>,
    /// The merge blocks, continue targets and cases that some branch has led to.
    reached: FxHashSet<Id>,
    visited: FxHashSet<Id>,
    phis: FxHashMap<Id, Place>,
}

impl Frame<'_> {
    fn exit_to(&mut self, block: Id) -> Option<Label> {
        let &(_, label) = self.targets.iter().rev().find(|(target, _)| *target == block)?;
        self.reached.insert(block);
        Some(label)
    }

    /// What follows a construct. Its merge block may hold anything if no branch leads there.
    fn after(&self, merge: Id) -> Next {
        if self.reached.contains(&merge) { Next::Block(merge) } else { Next::End(None) }
    }
}

enum Next {
    Block(Id),
    /// The region ends, with this exit if any.
    End(Option<Label>),
}

fn leave(label: Label) -> Region {
    Region { exit: Some(label), ..Region::default() }
}

impl<'a> Importer<'a> {
    pub(super) fn call(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (ty, callee) = (instruction.word(0)?, instruction.word(2)?);
        let parameters = &self.module.function(callee)?.parameters;
        if parameters.len() != instruction.rest(3).len() {
            return Err(instruction.invalid("has the wrong number of arguments"));
        }
        for (&parameter, &argument) in parameters.iter().zip(instruction.rest(3)) {
            self.items.insert(parameter, self.item(argument)?.clone());
        }
        if matches!(self.types.shape(ty)?, Shape::Void) {
            return self.inline(callee, None);
        }
        let result = self.allocate("", ty, Space::Private)?;
        self.inline(callee, Some(&result))?;
        self.fetch(instruction, &result)
    }

    pub(super) fn inline(&mut self, id: Id, result: Option<&Place>) -> Result<()> {
        let function = self.module.function(id)?;
        let entry = function.entry.ok_or_else(|| Error::unsupported("a function with no body (linking)"))?;
        if self.calls.contains(&id) {
            return Err(Error::invalid(format!("the function %{id} {} calls itself", self.module.name(id))));
        }
        let label = self.builder.label();
        let (reached, visited, phis) = Default::default();
        let mut frame = Frame { function, label, result, targets: Vec::new(), reached, visited, phis };
        self.calls.push(id);
        let body = self.region(|this| this.follow(&mut frame, Next::Block(entry), None))?;
        self.calls.pop();
        self.push_block(label, body);
        Ok(())
    }

    fn region(&mut self, build: impl FnOnce(&mut Self) -> Result<Option<Label>>) -> Result<Region> {
        self.depth = Limit::NESTING.check(self.depth + 1)?.into();
        let (statements, exit) = self.builder.collect(|| build(self));
        self.depth -= 1;
        Ok(Region { statements, exit: exit?, outputs: Values::new() })
    }

    /// Appends a block, or only its statements if nothing leaves it early.
    fn push_block(&self, label: Label, mut body: Region) {
        body.exit = body.exit.filter(|&exit| exit != label);
        if body.exit.is_some() || body.exits(&|exit| exit == label) {
            self.builder.push(Kind::Block(label, body.into()), &[], []);
        } else {
            body.statements.into_iter().for_each(|statement| self.builder.append(statement));
        }
    }

    /// Appends blocks until a branch leads to `tail`, which follows the current region, or out of a construct.
    fn follow(&mut self, frame: &mut Frame<'_>, mut next: Next, tail: Option<Id>) -> Result<Option<Label>> {
        loop {
            let block = match next {
                Next::End(exit) => return Ok(exit),
                Next::Block(block) => block,
            };
            if tail == Some(block) {
                frame.reached.insert(block);
                return Ok(None);
            } else if let Some(label) = frame.exit_to(block) {
                return Ok(Some(label));
            }
            next = match self.code(frame, block)? {
                [.., merge, _] if merge.op == Op::LoopMerge => self.repeat(frame, block, self.module.read(*merge))?,
                _ => self.block(frame, block, tail)?,
            };
        }
    }

    fn code(&self, frame: &Frame<'_>, block: Id) -> Result<&'a [Span]> {
        let range = frame
            .function
            .blocks
            .get(&block)
            .ok_or_else(|| Error::invalid(format!("%{block} is not a block of its function")))?;
        Ok(&self.module.code[range.clone()])
    }

    fn repeat(&mut self, frame: &mut Frame<'_>, header: Id, instruction: Instruction<'a>) -> Result<Next> {
        let (merge, latch) = (instruction.word(0)?, instruction.word(1)?);
        let (whole, round) = (self.builder.label(), self.builder.label());
        frame.targets.push((merge, whole));
        let body = self.region(|this| {
            frame.targets.push((latch, round));
            let first = this.region(|this| {
                let next = this.block(frame, header, Some(latch))?;
                this.follow(frame, next, Some(latch))
            })?;
            frame.targets.pop();
            this.push_block(round, first);
            let next = frame.after(latch);
            this.follow(frame, next, Some(header))
        })?;
        frame.targets.pop();
        self.located(instruction, |this, _| {
            Ok(this.builder.push(Kind::Loop(whole, Values::new(), body.into()), &[], []))
        })?;
        Ok(frame.after(merge))
    }

    fn block(&mut self, frame: &mut Frame<'_>, block: Id, tail: Option<Id>) -> Result<Next> {
        if !frame.visited.insert(block) {
            return Err(Error::invalid(format!("the control flow at the block %{block} is not structured")));
        }
        let (&last, code) = self
            .code(frame, block)?
            .split_last()
            .ok_or_else(|| Error::invalid(format!("the block %{block} is empty")))?;
        let mut merge = None;
        for &span in code {
            self.located(self.module.read(span), |this, instruction| match instruction.op {
                Op::SelectionMerge => instruction.word(0).map(|block| merge = Some(block)),
                Op::LoopMerge => Ok(()),
                Op::Phi => this.phi_variable(frame, instruction).and_then(|place| this.fetch(instruction, &place)),
                _ => this.instruction(instruction),
            })?;
        }
        self.located(self.module.read(last), |this, instruction| {
            this.terminator(frame, block, instruction, merge, tail)
        })
    }

    fn phi_variable(&mut self, frame: &mut Frame<'_>, phi: Instruction<'_>) -> Result<Place> {
        if let Some(place) = frame.phis.get(&phi.word(1)?) {
            return Ok(place.clone());
        }
        let place = self.allocate("", phi.word(0)?, Space::Private)?;
        frame.phis.insert(phi.word(1)?, place.clone());
        Ok(place)
    }

    /// Sets the phis of every successor before branching. That is harmless for those not taken: a phi is read only
    /// at the start of its block, and every other way there sets it again.
    fn set_phis(&mut self, frame: &mut Frame<'_>, from: Id, successors: &[Id]) -> Result<()> {
        for &successor in successors {
            for &span in self.code(frame, successor)?.iter().take_while(|span| span.op == Op::Phi) {
                let phi = self.module.read(span);
                if let Some(&[value, _]) = phi.rest(2).as_chunks().0.iter().find(|[_, parent]| *parent == from) {
                    let place = self.phi_variable(frame, phi)?;
                    self.assign(&place, value)?;
                }
            }
        }
        Ok(())
    }

    fn terminator(
        &mut self,
        frame: &mut Frame<'_>,
        block: Id,
        instruction: Instruction<'a>,
        merge: Option<Id>,
        tail: Option<Id>,
    ) -> Result<Next> {
        match (instruction.op, merge) {
            (Op::Return | Op::Unreachable, _) => Ok(Next::End(Some(frame.label))),
            (Op::ReturnValue, _) => {
                self.assign(
                    frame.result.ok_or_else(|| instruction.invalid("is in a function with no result"))?,
                    instruction.word(0)?,
                )?;
                Ok(Next::End(Some(frame.label)))
            }
            (Op::Branch, _) => {
                self.set_phis(frame, block, &[instruction.word(0)?])?;
                Ok(Next::Block(instruction.word(0)?))
            }
            (Op::BranchConditional, _) => {
                let (condition, arms) =
                    (self.scalar(instruction.word(0)?)?, [instruction.word(1)?, instruction.word(2)?]);
                self.set_phis(frame, block, &arms)?;
                match merge {
                    Some(merge) => {
                        self.selection(frame, merge, |this, frame| this.branch(frame, condition, arms, Some(merge)))
                    }
                    None => self.branch(frame, condition, arms, tail),
                }
            }
            (Op::Switch, Some(merge)) => {
                self.selection(frame, merge, |this, frame| this.switch(frame, block, instruction, merge))
            }
            (Op::Switch, None) => Err(instruction.invalid("has no merge instruction")),
            (op, _) if op.is_control_flow() => Err(instruction.unsupported()),
            _ => Err(instruction.invalid("ends a block, but is no branch")),
        }
    }

    fn selection(
        &mut self,
        frame: &mut Frame<'_>,
        merge: Id,
        build: impl FnOnce(&mut Self, &mut Frame<'_>) -> Result<Next>,
    ) -> Result<Next> {
        let label = self.builder.label();
        frame.targets.push((merge, label));
        let (statements, exit) =
            self.builder.collect(|| build(self, frame).and_then(|next| self.follow(frame, next, Some(merge))));
        frame.targets.pop();
        self.push_block(label, Region { statements, exit: exit?, outputs: Values::new() });
        Ok(frame.after(merge))
    }

    fn branch(&mut self, frame: &mut Frame<'_>, condition: Term<'_>, arms: [Id; 2], tail: Option<Id>) -> Result<Next> {
        if arms[0] == arms[1] {
            return Ok(Next::Block(arms[0]));
        }
        // Specialization switches off most of some shaders.
        if let Some(truth) = condition.constant() {
            return Ok(Next::Block(arms[usize::from(truth == 0)]));
        }
        for (arm, block) in arms.into_iter().enumerate().filter(|&(_, block)| tail != Some(block)) {
            if let Some(label) = frame.exit_to(block) {
                self.builder.when(if arm == 0 { condition } else { !condition }.value, leave(label));
                return Ok(Next::Block(arms[1 - arm]));
            }
        }
        let [then, otherwise] = arms.map(|block| self.region(|this| this.follow(frame, Next::Block(block), tail)));
        self.builder.push(Kind::If(Box::new([then?, otherwise?])), &[condition.value], []);
        Ok(Next::End(None))
    }

    /// Becomes a row of `if`s. A case that does not break runs off its end, into the one that it falls through to.
    fn switch(&mut self, frame: &mut Frame<'_>, header: Id, instruction: Instruction<'a>, merge: Id) -> Result<Next> {
        let (builder, selector, default) = (self.builder, self.scalar(instruction.word(0)?)?, instruction.word(1)?);
        let mut matches = FxHashMap::default();
        let (mut blocks, mut any) = (Vec::new(), builder.boolean(false));
        let mut add = |block, test: Term<'a>| {
            _ = matches.entry(block).and_modify(|other| *other = test | *other).or_insert_with(|| {
                blocks.push(block);
                test
            })
        };
        for case in instruction.rest(2).chunks_exact(selector.ty().bytes().div_ceil(4) as usize + 1) {
            let (block, value) = (case[case.len() - 1], literal(&case[..case.len() - 1]));
            let test = selector.equals(value as i64);
            any = any | test;
            add(block, test);
        }
        add(default, !any);
        self.set_phis(frame, header, &blocks)?;
        let outside = |block: &Id| frame.targets.iter().any(|(target, _)| target == block);
        let cases: Vec<_> = blocks.iter().copied().filter(|block| !outside(block)).collect();
        let mut bodies = FxHashMap::default();
        for &block in &blocks {
            bodies.insert(block, self.case(frame, block, &cases)?);
        }
        let entered: FxHashSet<_> = bodies.values().filter_map(|(_, next)| *next).collect();
        for &first in blocks.iter().filter(|block| !entered.contains(block)) {
            let (mut next, mut condition) = (Some(first), builder.boolean(false));
            while let Some((block, (body, following))) = next.and_then(|block| bodies.remove_entry(&block)) {
                condition = condition | matches[&block];
                builder.when(condition.value, body);
                next = following;
            }
        }
        if bodies.is_empty() {
            Ok(frame.after(merge))
        } else {
            Err(instruction.invalid("has cases that fall through in a circle"))
        }
    }

    /// A case's body, and the case that it falls through to.
    fn case(&mut self, frame: &mut Frame<'_>, block: Id, cases: &[Id]) -> Result<(Region, Option<Id>)> {
        let (label, outer) = (self.builder.label(), frame.targets.len());
        self.spend(cases.len() / 16)?;
        frame.targets.extend(cases.iter().filter(|&&other| other != block).map(|&other| (other, label)));
        let body = self.region(|this| this.follow(frame, Next::Block(block), None))?;
        frame.targets.truncate(outer);
        let following = cases.iter().copied().find(|other| frame.reached.remove(other));
        if body.exits(&|exit| exit == label) {
            return Ok((
                self.builder.region(|| {
                    self.push_block(label, body);
                    Values::new()
                }),
                following,
            ));
        }
        Ok((body, None))
    }
}
