//! Generating statements that look at other lanes. They read only lanes that are active.

use super::generator::{Generator, Spread};
use super::program::{BOOL, LONG, Operand, Statement, Type, Variable, WORD};

const REDUCTIONS: [&str; 9] = ["umin", "min", "umax", "max", "add", "sub", "and", "or", "xor"];
/// Defines `$l`, the lane's number in its wave.
const LANE: &str = "$k = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
                    $l = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 $k)\n";
/// Defines `$e`, the mask of active lanes.
const ACTIVE: &str = "$e = call i64 @llvm.amdgcn.ballot.i64(i1 true)\n";

impl Generator {
    fn emit_convergent(&mut self, target: Variable, template: String, operands: &[Operand]) {
        self.push(Statement { target: Some(target), template, operands: operands.to_vec(), is_convergent: true });
    }

    fn absorb_convergent(&mut self, kind: Type, spread: Spread, template: String, operands: &[Operand]) {
        let result = self.variable(kind);
        self.emit_convergent(result, template, operands);
        self.absorb(Operand::Variable(result), kind, spread);
    }

    /// A type that holds a bit for each lane.
    fn mask_type(&mut self) -> Type {
        if self.wave_size == 32 && self.one_in(2) { WORD } else { LONG }
    }

    /// Assigns whether any, or no, active lane has some condition.
    pub fn vote(&mut self, target: Variable) {
        let (mask, spread, predicate) = (self.mask_type(), self.spread(), self.pick(&["eq", "ne"]));
        let condition = self.variable(BOOL);
        self.assign(condition, spread);
        let template =
            format!("$t = call {mask} @llvm.amdgcn.ballot.{mask}(i1 $0)\n$r = icmp {predicate} {mask} $t, 0");
        self.emit_convergent(target, template, &[Operand::Variable(condition)]);
    }

    pub fn cross_lane(&mut self) {
        let (mask, spread, kind) = (self.mask_type(), self.spread(), self.pick(&[WORD, WORD, LONG]));
        let exact_mask = Type::Integer { bits: self.wave_size };
        let (kind, result_spread, template, operands) = match self.random.u8(..8) {
            0..=1 => {
                let template = format!("$r = call {mask} @llvm.amdgcn.ballot.{mask}(i1 $0)");
                (mask, Spread::Uniform, template, vec![self.operand(BOOL, spread)])
            }
            2 => {
                let template = format!("$r = call {kind} @llvm.amdgcn.readfirstlane.{kind}({kind} $0)");
                (kind, Spread::Uniform, template, vec![self.value(kind, spread)])
            }
            3 => {
                let template = format!(
                    "{ACTIVE}$t = call i64 @llvm.ctlz.i64(i64 $e, i1 true)\n$u = trunc i64 $t to i32\n$v = sub i32 63, $u
                     $r = call {kind} @llvm.amdgcn.readlane.{kind}({kind} $0, i32 $v)"
                );
                (kind, Spread::Uniform, template, vec![self.value(kind, spread)])
            }
            4 => {
                let template = format!(
                    "$t = call {exact_mask} @llvm.amdgcn.readfirstlane.{exact_mask}({exact_mask} $0)
                     $r = call i1 @llvm.amdgcn.inverse.ballot.{exact_mask}({exact_mask} $t)"
                );
                (BOOL, Spread::Divergent, template, vec![self.operand(exact_mask, Spread::Uniform)])
            }
            5 => {
                let predicate = self.random.u32(32..42);
                let template = format!(
                    "$r = call {exact_mask} @llvm.amdgcn.icmp.{exact_mask}.{kind}({kind} $0, {kind} $1, i32 {predicate})"
                );
                (exact_mask, Spread::Uniform, template, vec![self.value(kind, spread), self.operand(kind, spread)])
            }
            6 => {
                let lane = self.random.u32(..self.wave_size);
                let template = format!("$r = call i32 @llvm.amdgcn.writelane.i32(i32 %b, i32 {lane}, i32 $0)");
                (WORD, Spread::Divergent, template, vec![self.value(WORD, spread)])
            }
            _ => {
                let template = "$t = call i64 @llvm.amdgcn.ballot.i64(i1 $0)\n$u = trunc i64 $t to i32
                                $r = call i32 @llvm.amdgcn.mbcnt.lo(i32 $u, i32 0)";
                (WORD, Spread::Divergent, template.into(), vec![self.value(BOOL, spread)])
            }
        };
        self.absorb_convergent(kind, result_spread, template, &operands);
    }

    pub fn permute(&mut self) {
        let (quad, shift) = (self.random.u32(..0x100), self.random.u32(1..16));
        let control = self.pick(&[quad, 0x100 + shift, 0x110 + shift, 0x120 + shift, 0x140, 0x141]);
        let (rows, banks) = if self.one_in(2) { (15, 15) } else { (self.random.u32(..16), self.random.u32(..16)) };
        let options = format!("i32 {control}, i32 {rows}, i32 {banks}, i1 {}", self.one_in(2));
        let template = match self.random.u8(..3) {
            0 => format!("$r = call i32 @llvm.amdgcn.update.dpp.i32(i32 $1, i32 $0, {options})"),
            1 => format!(
                "$t = call i32 @llvm.amdgcn.set.inactive.i32(i32 $0, i32 9)
                 $u = call i32 @llvm.amdgcn.update.dpp.i32(i32 1, i32 $t, {options})\n$v = add i32 $t, $u
                 $r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 $v)"
            ),
            // A lane of the same half, as some GPUs cannot reach the other, or the lane itself if that one is inactive.
            _ => format!(
                "{LANE}{ACTIVE}$t = and i32 $1, 31\n$u = xor i32 $l, $t\n$v = zext i32 $u to i64\n$w = lshr i64 $e, $v
                 $x = trunc i64 $w to i1\n$y = select i1 $x, i32 $u, i32 $l\n$z = shl i32 $y, 2
                 $r = call i32 @llvm.amdgcn.ds.bpermute(i32 $z, i32 $0)"
            ),
        };
        let operands = [self.value(WORD, Spread::Divergent), self.operand(WORD, Spread::Divergent)];
        self.absorb_convergent(WORD, Spread::Divergent, template, &operands);
    }

    pub fn reduction(&mut self) {
        let (kind, spread, strategy) = (self.pick(&[WORD, WORD, LONG]), self.spread(), self.random.u32(..3));
        let name = format!("@llvm.amdgcn.wave.reduce.{}.{kind}", self.pick(&REDUCTIONS));
        let value = self.operand(kind, spread);
        if !self.one_in(3) {
            let template = format!("$r = call {kind} {name}({kind} $0, i32 {strategy})");
            return self.absorb_convergent(kind, Spread::Uniform, template, &[value]);
        }
        let group = if self.one_in(2) {
            let size = 1u32 << self.random.u32(..6);
            format!("{LANE}$t = and i32 $l, -{size}\n$u = zext i32 $t to i64\n$m = shl i64 {}, $u", (1u64 << size) - 1)
        } else {
            "$t = call i64 @llvm.amdgcn.ballot.i64(i1 $1)\n$u = xor i64 $t, -1\n$m = select i1 $1, i64 $t, i64 $u"
                .into()
        };
        let template = format!("{group}\n$r = call {kind} {name}({kind} $0, i64 $m, i32 {strategy})");
        let operands = [value, self.value(BOOL, Spread::Divergent)];
        self.absorb_convergent(kind, Spread::Divergent, template, &operands);
    }
}
