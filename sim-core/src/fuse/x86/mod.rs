//! Turns a [`Plan`] into a function for an x86-64 host with AVX2 or AVX-512.
//!
//! The function computes what is the same in all lanes, loops over the lanes, stores, and last
//! writes the scalar registers. The loop is there twice: for all lanes, and for some.

mod assembler;
mod gathers;
mod lanes;
mod loads;
mod registers;
mod rounds;
mod scalars;
mod stores;

use std::mem::offset_of;

use assembler::{Assembler, Label, at, emit};
use iced_x86::Register::{self, *};
use iced_x86::{Code, MemoryOperand};
use registers::Registers;

use super::layout::{self, Function, Header, Link, Status, frame};
use super::{Id, Plan};
use crate::{Simd, Wave};

// The arguments, of which two move out of the way.
const WAVE: Register = RDI;
const ROWS: Register = RSI;
const FRAME: Register = R10;
const DATA: Register = R11;
const LDS: Register = R8;
const LDS_BYTES: Register = R9;
// In a loop: the round's first lane, its active lanes and the first of those, and all active lanes.
const LANE: Register = RBX;
const ACTIVE: Register = R12;
const FIRST_ACTIVE: Register = RBP;
const EXEC: Register = R14;
/// Where an access's first lane is on the host; inverted if the others are not near it.
const POINTER: Register = R13;
const BALANCE: Register = R15;
const SAVED: [Register; 6] = [LANE, ACTIVE, FIRST_ACTIVE, EXEC, POINTER, BALANCE];

const ROW_BYTES: i32 = 256;

/// Code that is seldom run, and goes after the rest.
type Aside = Box<dyn FnOnce(&mut Compiler)>;

struct Compiler<'a> {
    plan: &'a Plan,
    assembler: Assembler,
    data: Vec<u32>,
    frame_bytes: i32,
    /// For each node, its place in the frame once it has one.
    places: Vec<Option<i32>>,
    /// The first of the rows for undoing, and of those for staging.
    undo_rows: i32,
    staged_rows: i32,
    /// For each store, the rounds' pointers and after them a row of distances.
    store_tables: Vec<i32>,
    registers: Registers,
    is_partial: bool,
    in_rax: Option<Id>,
    in_pointer: Option<Id>,
    /// The flags that K2 has as a mask.
    in_mask: Option<Id>,
    asides: Vec<Aside>,
    /// With the status in EAX.
    leave: Label,
    exits: Vec<(Status, Label)>,
}

pub(super) fn compile(plan: &Plan) -> Function {
    let mut assembler = Assembler::new();
    let mut compiler = Compiler {
        plan,
        leave: assembler.label(),
        assembler,
        data: vec![0; layout::site_place(plan.accesses.len()) / 4],
        frame_bytes: frame::HEADER_BYTES,
        places: vec![Option::None; plan.graph.entries.len()],
        undo_rows: 0,
        staged_rows: 0,
        store_tables: Vec::new(),
        registers: Registers::default(),
        is_partial: false,
        in_rax: Option::None,
        in_pointer: Option::None,
        in_mask: Option::None,
        asides: Vec::new(),
        exits: Vec::new(),
    };
    let body = compiler.function();
    let Compiler { assembler, data, frame_bytes, undo_rows, .. } = compiler;
    let (frame_bytes, undo_rows) = (frame_bytes as usize, undo_rows as usize);
    Function { code: assembler.finish(), body, data, frame_bytes, undo_rows }
}

impl Compiler<'_> {
    /// Gives the place of the body.
    fn function(&mut self) -> usize {
        let plan = self.plan;
        self.undo_rows = self.reserve(plan.undone.len() as i32 * ROW_BYTES, ROW_BYTES);
        self.staged_rows = self.reserve(plan.staged.len() as i32 * ROW_BYTES, 64);
        self.store_tables = plan.accesses.iter().map(|access| self.store_table(access)).collect();

        SAVED.into_iter().for_each(|register| emit!(self, Push_r64, register));
        emit!(self, Mov_r64_rm64, FRAME, RDX);
        emit!(self, Mov_r64_rm64, DATA, RCX);
        emit!(self, Mov_r64_rm64, BALANCE, at(FRAME, frame::BALANCE));
        let body = self.assembler.length();
        if plan.can_give_up {
            let calls = at(DATA, offset_of!(Header, calls) as i32);
            emit!(self, Add_rm64_imm8, calls, layout::CALL as i32);
        }
        if !plan.rows.is_empty() {
            let written = plan.rows.iter().fold(0, |written, (row, _)| written | row.bit());
            self.assembler.load_constant(RAX, written);
            emit!(self, Or_rm64_r64, at(WAVE, offset_of!(Wave, written_rows) as i32), RAX);
        }
        emit!(self, Xor_r32_rm32, EBX, EBX);
        plan.before.iter().for_each(|&id| self.compute_scalar(id));
        plan.exec.inspect(|&exec| self.both_loops(exec));
        plan.after.iter().for_each(|&id| self.compute_scalar(id));
        self.write_scalars();
        self.go_on();

        self.emit_asides();
        for (status, label) in std::mem::take(&mut self.exits) {
            self.assembler.place(label);
            if matches!(status, Status::Miss(_)) {
                emit!(self, Mov_rm64_r64, at(FRAME, frame::POSITION), RAX);
            }
            self.assembler.load_constant(RAX, status.number().into());
            self.assembler.jump(Code::Jmp_rel32_64, self.leave);
        }
        self.assembler.place(self.leave);
        emit!(self, Mov_r64_rm64, RCX, at(DATA, offset_of!(Header, index) as i32));
        for (place, from) in
            [(frame::RUN, RCX), (frame::LANES_DONE, LANE), (frame::BALANCE, BALANCE)]
        {
            emit!(self, Mov_rm64_r64, at(FRAME, place), from);
        }
        SAVED.into_iter().rev().for_each(|register| emit!(self, Pop_r64, register));
        emit!(self, VEX_Vzeroupper);
        emit!(self, Retnq);
        body
    }

    fn go_on(&mut self) {
        let flag = self.plan.exit.1;
        if let Some(constant) = self.plan.graph.constant(flag) {
            return self.follow_link(constant != 0);
        }
        let exits = self.assembler.label();
        self.load_scalar(RAX, flag);
        emit!(self, Test_rm32_r32, EAX, EAX);
        self.assembler.jump(Code::Jne_rel32_64, exits);
        self.follow_link(false);
        self.assembler.place(exits);
        self.follow_link(true);
    }

    fn follow_link(&mut self, takes_exit: bool) {
        let link = offset_of!(Header, links) + usize::from(takes_exit) * size_of::<Link>();
        let field = |offset: usize| at(DATA, (link + offset) as i32);
        emit!(self, Cmp_r64_rm64, BALANCE, field(offset_of!(Link, limit)));
        self.leave_if(Code::Jge_rel32_64, Status::Done { takes_exit });
        emit!(self, Add_r64_rm64, BALANCE, field(offset_of!(Link, change)));
        emit!(self, Mov_r64_rm64, RAX, field(offset_of!(Link, body)));
        emit!(self, Mov_r64_rm64, DATA, field(offset_of!(Link, data)));
        emit!(self, Jmp_rm64, RAX);
    }

    fn emit_asides(&mut self) {
        std::mem::take(&mut self.asides).into_iter().for_each(|aside| aside(self));
    }

    /// A label for code that `emit` writes later.
    fn aside(&mut self, emit: impl FnOnce(&mut Compiler) + 'static) -> Label {
        let (label, is_partial) = (self.assembler.label(), self.is_partial);
        self.asides.push(Box::new(move |compiler| {
            compiler.assembler.place(label);
            compiler.is_partial = is_partial;
            emit(compiler);
        }));
        label
    }

    /// Where to jump to return. RAX is kept as the position of a site that has missed.
    fn exit(&mut self, status: Status) -> Label {
        let known = self.exits.iter().find(|exit| exit.0 == status).map(|exit| exit.1);
        known.unwrap_or_else(|| {
            self.exits.push((status, self.assembler.label()));
            self.exits[self.exits.len() - 1].1
        })
    }

    fn leave_if(&mut self, jump: Code, status: Status) {
        let exit = self.exit(status);
        self.assembler.jump(jump, exit);
    }

    fn reserve(&mut self, bytes: i32, alignment: i32) -> i32 {
        let start = (self.frame_bytes + alignment - 1) / alignment * alignment;
        self.frame_bytes = start + bytes;
        start
    }

    fn constants(&mut self, dwords: &[u32]) -> MemoryOperand {
        let first = layout::site_place(self.plan.accesses.len()) / 4;
        let known = self.data[first..].windows(dwords.len()).position(|found| found == dwords);
        let start = known.map(|start| first + start).unwrap_or_else(|| {
            self.data.extend(dwords);
            self.data.len() - dwords.len()
        });
        at(DATA, 4 * start as i32)
    }

    fn site(&self, access: u16, field: usize) -> MemoryOperand {
        at(DATA, (layout::site_place(access.into()) + field) as i32)
    }

    fn has_avx512(&self) -> bool {
        self.plan.simd == Simd::Avx512
    }

    /// How many lanes a round of the loop takes.
    fn width(&self) -> i32 {
        layout::width(self.plan.simd) as i32
    }

    fn either(&self, avx2: Code, avx512: Code) -> Code {
        if self.has_avx512() { avx512 } else { avx2 }
    }
}
