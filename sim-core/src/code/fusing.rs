//! Chooses the instructions that are fused.
//!
//! A block is the steps from one at which waves enter the code. Once it is hot it gets a second list
//! of operations, in which each run of instructions that can be traced is a single one.

use std::ops::Range;

use super::{Code, Lowering, UNKNOWN, lowering};
use crate::fuse::{Block, CallRun, Caution, Fusion, Lesson, Place, Plan, Purpose, Trace};
use crate::lanes::{Flow, Handler, Op};
use crate::semantics;
use crate::wave::Wave;

/// Entries after which a block is hot.
const HOT: u16 = 400;
/// About what fusing a run, and each of its steps, costs, in instructions that are not fused. A worker
/// spends no more on fusing than it has on running, besides what it starts with.
const RUN_COST: i64 = 6000;
const STEP_COST: i64 = 600;
pub(super) const FIRST_CREDIT: i64 = 100 * RUN_COST;
/// A block ends at its first branch or barrier after so many steps, as what follows may be cold. It
/// also ends where another begins that is nearly hot.
const ENOUGH_STEPS: u32 = 32;
const LONGEST_RUN: u32 = 256;
/// Fewer private steps than this gain nothing.
const FEWEST_PRIVATE: u32 = 3;

/// The ways out of a fused run.
pub(super) struct Joint {
    last: u32,
    branches: bool,
    follower: Follower,
}

#[derive(Clone, Copy)]
enum Follower {
    Operation,
    NextRun,
    /// The block ends, with this flow.
    End(Flow),
}

/// A block as runs, and the operations that call them or stand between them.
struct Cut {
    runs: Vec<(Plan, Place)>,
    joints: Vec<Joint>,
    ops: Vec<Op>,
    /// The step after its last, and the flow that leads there.
    end: u32,
    ending: Flow,
}

impl Code {
    /// The operations from a step at which a wave enters.
    #[inline(always)]
    pub(super) fn enter(&self, first: u32, purpose: Purpose) -> std::slice::Iter<'_, Op> {
        let step = &self.steps[first as usize];
        let (entry, heat) = (step.entries[purpose as usize], &step.heat[purpose as usize]);
        if entry == step.ops[0] {
            heat.set(heat.get().saturating_add(1));
            if heat.get() == HOT {
                self.fused.learn(Block { first, purpose }, [], Caution::default());
            }
        }
        self.ops[entry as usize..].iter()
    }

    #[cold]
    pub(super) fn apply_lessons(&mut self, wave: &Wave) {
        let mut blocks = Vec::new();
        for Lesson { block, steps, caution } in self.fused.lessons.take() {
            let is_new = steps.is_empty();
            if is_new && self.credit < 0 {
                self.steps[block.first as usize].heat[block.purpose as usize].set(0);
                continue;
            }
            for step in steps {
                let known = &mut self.listings[step as usize].caution;
                *known = caution.max(*known);
            }
            // A block that is there already may have several lessons.
            if is_new {
                self.fuse(block, wave);
            } else {
                blocks.push(block);
            }
        }
        blocks.sort_unstable();
        blocks.dedup();
        blocks.into_iter().for_each(|block| self.fuse(block, wave));
        self.fused.has_lessons.set(false);
    }

    /// Links again the runs that end at a step or lead to it, since it has changed.
    #[cold]
    pub(super) fn relink(&mut self, step: u32) {
        self.joints_at.remove(&step).into_iter().flatten().for_each(|index| self.link(index));
    }

    fn link(&mut self, index: u32) {
        let Joint { last, branches, follower } = self.joints[index as usize];
        let [onward, target] = self.steps[last as usize].links;
        let mut run_at = |step: u32| {
            self.joints_at
                .entry(if step == UNKNOWN { last } else { step })
                .or_default()
                .insert(index);
            self.listings.get(step as usize)?.run
        };
        let (next, is_branch) = match follower {
            Follower::Operation => (None, false),
            Follower::NextRun => (Some(index + 1), false),
            Follower::End(Flow::Onward) => (run_at(last + 1), false),
            Follower::End(_) => (run_at(onward), true),
        };
        self.fused.link(index as usize, false, next, is_branch);
        self.fused.link(index as usize, true, branches.then(|| run_at(target)).flatten(), true);
    }

    /// Fuses a block that a wave is yet to enter, if that is asked for.
    #[inline(always)]
    pub(super) fn fuse_if_eager(&mut self, block: Block, wave: &Wave) {
        let step = &self.steps[block.first as usize];
        if self.fusion == Fusion::Always && step.entries[block.purpose as usize] == step.ops[0] {
            self.fuse(block, wave);
        }
    }

    /// The wave's registers show what the code is likely to meet.
    fn fuse(&mut self, block: Block, wave: &Wave) {
        let most = match block.purpose {
            Purpose::Whole => u32::MAX,
            Purpose::Private => self.timings[block.first as usize].private.into(),
        };
        if self.fusion != Fusion::Never && most >= FEWEST_PRIVATE {
            let cut = self.cut(block, block.first.saturating_add(most), wave);
            self.install(block, cut, wave);
        }
    }

    /// Chooses a block's runs, among the steps before `limit`.
    fn cut(&mut self, block: Block, limit: u32, wave: &Wave) -> Cut {
        let (first, is_whole) = (block.first, block.purpose == Purpose::Whole);
        let (mut runs, mut joints, mut ops) = (Vec::new(), Vec::<Joint>::new(), Vec::new());
        let (mut end, mut is_over) = (first, false);
        while !is_over {
            let [own_op, own_end] = self.steps[end as usize].ops;
            if let Some((plan, steps)) = self.longest_run(end..limit.min(end + LONGEST_RUN), wave) {
                let (index, last) = ((self.joints.len() + joints.len()) as u32, steps.end - 1);
                if let Some(joint) = joints.last_mut().filter(|joint| joint.last + 1 == end) {
                    joint.follower = Follower::NextRun;
                }
                let branches = is_whole && plan.exit() == Some(Flow::Branch);
                joints.push(Joint { last, branches, follower: Follower::Operation });
                ops.push(Op::new(Handler::portable::<CallRun>(), CallRun(index), last));
                (end, is_over) =
                    (steps.end, is_whole && plan.exit().is_some() && last - first >= ENOUGH_STEPS);
                let next_op = (self.ops.len() + ops.len()) as u32;
                runs.push((plan, Place { block, steps, own_op, next_op }));
            } else {
                ops.extend(&self.ops[own_op as usize..own_end as usize]);
                end += 1;
            }
            is_over |= end == limit
                || self.listings[end as usize - 1].is_last
                || is_whole
                    && self.steps[end as usize].heat[Purpose::Whole as usize].get() >= HOT / 2;
        }
        let ending =
            if self.listings[end as usize - 1].is_last { Flow::Continue } else { Flow::Onward };
        ops.push(lowering::constant_op(ending, end - 1));
        if let Some(joint) = joints.last_mut().filter(|joint| is_whole && joint.last + 1 == end) {
            joint.follower = Follower::End(ending);
        }
        Cut { runs, joints, ops, end, ending }
    }

    /// Compiles the runs, and sends waves through them.
    fn install(&mut self, block: Block, Cut { runs, joints, ops, end, ending }: Cut, wave: &Wave) {
        let (first, is_whole) = (block.first, block.purpose == Purpose::Whole);
        self.credit -= RUN_COST * runs.len() as i64 + STEP_COST * i64::from(end - first);
        let starts_with_run = runs.first().is_some_and(|(_, place)| place.steps.start == first);
        let listing = &mut self.listings[first as usize];
        if self.fused.add(runs, listing.flavour.layout.total.into()).is_none() {
            self.fusion = Fusion::Never;
            return;
        }
        if is_whole {
            listing.run = starts_with_run.then_some(self.joints.len() as u32);
        }
        self.steps[first as usize].entries[block.purpose as usize] = self.ops.len() as u32;
        self.ops.extend(ops);
        let added = self.joints.len() as u32..(self.joints.len() + joints.len()) as u32;
        self.joints.extend(joints);
        added.for_each(|index| self.link(index));
        self.relink(first);
        if is_whole && ending == Flow::Onward {
            // It has run about as often as this one, uncounted.
            let next = &self.steps[end as usize].heat[Purpose::Whole as usize];
            next.set(next.get().max(HOT - HOT / 8));
            self.fuse_if_eager(Block { first: end, ..block }, wave);
        }
    }

    /// Tracing cannot be taken back, so it starts again once it knows which instruction is too many.
    fn longest_run(&mut self, steps: Range<u32>, wave: &Wave) -> Option<(Plan, Range<u32>)> {
        let (first, mut most) = (steps.start, steps.end);
        while most > first {
            match self.trace(first..most, wave) {
                Ok((plan, end)) => {
                    let has_ops =
                        self.steps[first as usize].ops[0] < self.steps[end as usize - 1].ops[1];
                    return has_ops.then_some((plan, first..end));
                }
                Err(step) => most = step,
            }
        }
        None
    }

    /// Gives a run of some of the steps and its end, or the step that cannot be in it.
    fn trace(&mut self, steps: Range<u32>, wave: &Wave) -> Result<(Plan, u32), u32> {
        let flavour = self.listings[steps.start as usize].flavour;
        let mut trace = Trace::start(self.simd, flavour.layout.temporary(0), wave);
        for number in steps.clone() {
            let (step, listing) = (&self.steps[number as usize], &self.listings[number as usize]);
            let (caution, is_last) = (listing.caution, listing.is_last);
            let instruction = listing.instruction.filter(|_| caution != Caution::Unfused);
            let (instruction, next_pc) = (instruction.ok_or(number)?, step.next_pc());
            trace.begin_instruction(number, caution);
            let lowering = Lowering::new(self, flavour, next_pc);
            let is_traced = lowering.trace(&mut trace, |it| semantics::lower(&instruction, it));
            if !is_traced || !trace.is_sound() {
                return Err(number);
            }
            if is_last || trace.has_exit() {
                return Ok((trace.finish(), number + 1));
            }
        }
        Ok((trace.finish(), steps.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Simd;
    use crate::rig::Rig;

    /// Runs a loop 2,000 times, and gives how many runs its block ends up with, and what was learnt.
    fn fused(simd: Simd, body: &str) -> (usize, Caution) {
        let text = format!(
            "v_lshlrev_b32 v1, 2, v0\nagain:\n{body}\ns_addk_i32 s9, 1\ns_cmpk_lt_u32 s9, 2000
             s_cbranch_scc1 again\ns_endpgm"
        );
        let worker = Rig::new(&text, [64, 64], simd, Fusion::Hot).run(100);
        let Code { listings, joints, .. } = &worker.code;
        let caution = listings.iter().map(|listing| listing.caution).max().unwrap();
        (listings[1].run.map_or(0, |first| joints.len() - first as usize), caution)
    }

    #[test]
    fn masks_that_are_made_of_each_other_are_traced_once_each() {
        let logic = "s_xor_b64 s[20:21], s[20:21], vcc\ns_or_b64 vcc, vcc, s[20:21]\n".repeat(60);
        let compares = "v_cmp_lt_u32 s[20:21], 5, v0\nv_cmp_lt_u32 vcc, 9, v1";
        let body = format!("{compares}\n{logic}v_cndmask_b32 v2, v0, v1, vcc");
        for simd in Simd::available().filter(|&simd| Fusion::is_available(simd)) {
            assert_eq!(fused(simd, &body), (1, Caution::Narrow));
        }
    }

    #[test]
    fn waves_start_with_zeros_whatever_fused_code_has_written() {
        for writes in ["v_mov_b32 v5, 1", "v_mov_b32 v70, 1", "v_sin_f32 v5, 0.15915494"] {
            let text = format!(
                "v_lshl_add_u32 v1, s2, 6, v0\nv_lshlrev_b32 v1, 2, v1\nv_add3_u32 v2, v5, v70, 7
                 global_store_dword v1, v2, s[0:1]\n{writes}\ns_barrier\ns_endpgm"
            );
            let mut rig = Rig::new(&text, [64 * 20, 64], Simd::best(), Fusion::Always);
            rig.state.vgprs = 72;
            rig.run(u64::MAX);
            assert_eq!(rig.data()[..64 * 20], [7; 64 * 20], "{writes}");
        }
    }

    #[test]
    fn hot_loops_are_fused_as_suits_what_they_meet() {
        for simd in Simd::available().filter(|&simd| Fusion::is_available(simd)) {
            for (body, expected) in [
                // The end of the wave is a run of its own.
                (
                    "ds_read_b32 v2, v1\nv_add_f32 v2, 1.0, v2\nds_write_b32 v1, v2",
                    (2, Caution::Narrow),
                ),
                ("v_lshlrev_b32 v2, 1, v1\nds_read_b32 v2, v2", (2, Caution::Wide)),
                ("v_lshlrev_b32 v2, 5, v1\nds_read_b32 v2, v2", (2, Caution::Scattered)),
                ("v_lshlrev_b32 v2, 6, v1\nds_read_b32 v2, v2", (3, Caution::Unfused)),
                ("v_mul_f32 v2, 0x7fc00000, v1", (0, Caution::Unfused)),
            ] {
                assert_eq!(fused(simd, body), expected, "{simd}: {body}");
            }
        }
    }
}
