//! Computes a short vector's components side by side, as they lie in memory.
//!
//! `b[i] = a[i] * 2.0` on `vec4`s would otherwise be a transposition, four multiplications and another transposition.
//! A store follows its operands back while all components do the same, and what that makes needless is left for LLVM
//! to remove.

use lanecraft_ir::{Kind, Op, Statement, SubgroupOp, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::Emitter;
use super::code::Val;

const MAX_DEPTH: u32 = 48;

/// What the current phase has computed.
#[derive(Default)]
pub(super) struct Bundles<'a> {
    pub definitions: FxHashMap<Value, &'a Statement>,
    /// The results of loads, each lane's components together.
    pub loaded: FxHashMap<Values, Val>,
}

/// How to get some components side by side.
#[derive(Clone)]
enum Recipe {
    Loaded,
    /// They are one value, or each is uniform.
    Repeated,
    Computed(Op, Vec<Values>),
    /// From the lanes that this value names.
    Shuffled(Values, Value),
}

type Recipes = FxHashMap<Values, Recipe>;

impl Emitter<'_> {
    /// Each lane's components together, if that takes no transposition.
    pub(super) fn bundle(&self, components: &Values) -> Option<Val> {
        let mut recipes = Recipes::default();
        self.find_recipe(components, &mut recipes, MAX_DEPTH)?;
        recipes.values().find(|recipe| matches!(recipe, Recipe::Loaded))?;
        Some(self.follow(components, &recipes, &mut FxHashMap::default()))
    }

    fn find_recipe(&self, components: &Values, recipes: &mut Recipes, depth: u32) -> Option<()> {
        let recipe = if recipes.contains_key(components) {
            return Some(());
        } else if self.bundles.loaded.contains_key(components) {
            Recipe::Loaded
        } else if components.iter().all(|&it| it == components[0])
            || components.iter().all(|&it| self.analysis.is_uniform(it))
        {
            Recipe::Repeated
        } else {
            let statements =
                components.iter().map(|it| self.bundles.definitions.get(it).copied()).collect::<Option<Vec<_>>>()?;
            let first = statements[0];
            let alike = |other: &&Statement| {
                let types =
                    |it: &Statement| it.operands.iter().map(|&operand| self.program.ty(operand)).collect::<Vec<_>>();
                types(first) == types(other)
                    && match (&first.kind, &other.kind) {
                        (Kind::Compute { op, .. }, Kind::Compute { op: same, .. }) => op == same,
                        (Kind::Subgroup(SubgroupOp::Shuffle), Kind::Subgroup(SubgroupOp::Shuffle)) => {
                            first.operands[1] == other.operands[1]
                        }
                        _ => false,
                    }
            };
            let depth = depth.checked_sub(1).filter(|_| statements.iter().all(alike))?;
            let operand =
                |place: usize| statements.iter().map(|statement| statement.operands[place]).collect::<Values>();
            if let Kind::Compute { op, .. } = first.kind {
                let operands: Vec<_> = (0..first.operands.len()).map(operand).collect();
                operands.iter().try_for_each(|operand| self.find_recipe(operand, recipes, depth))?;
                Recipe::Computed(op, operands)
            } else {
                self.shape(first.operands[1]).known(0).and_then(|_| self.find_recipe(&operand(0), recipes, depth))?;
                Recipe::Shuffled(operand(0), first.operands[1])
            }
        };
        recipes.insert(components.clone(), recipe);
        Some(())
    }

    fn follow(&self, components: &Values, recipes: &Recipes, made: &mut FxHashMap<Values, Val>) -> Val {
        if let Some(bundle) = made.get(components) {
            return bundle.clone();
        }
        let (code, count, ty) =
            (self.code, components.len() as u32, |values: &Values| -> Type { self.program.ty(values[0]) });
        let places = 0..count * self.gang.width;
        let bundle = match &recipes[components] {
            Recipe::Loaded => self.bundles.loaded[components].clone(),
            Recipe::Repeated if components.iter().all(|&it| it == components[0]) => {
                match self.analysis.is_uniform(components[0]) {
                    true => code.splat(&self.lane(components[0], 0), places.end),
                    false => code.shuffle(&self.vector(components[0]), places.map(|place| place / count)),
                }
            }
            Recipe::Repeated => {
                let scalars: Vec<_> = components.iter().map(|&it| self.lane(it, 0)).collect();
                code.shuffle(&code.concatenate(&scalars), places.map(|place| place % count))
            }
            Recipe::Computed(op, operands) => {
                let bundles: Vec<_> = operands.iter().map(|operand| self.follow(operand, recipes, made)).collect();
                code.operation(*op, ty(&operands[0]), ty(components), &bundles)
            }
            Recipe::Shuffled(source, index) => {
                let from = |place: u32| Some(self.shuffled_lane(*index, place / count)? * count + place % count);
                code.shuffle(&self.follow(source, recipes, made), places.filter_map(from))
            }
        };
        made.entry(components.clone()).or_insert(bundle).clone()
    }
}
