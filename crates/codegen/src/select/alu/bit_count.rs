//! Counting and reversing the bits of an integer of any width.

use wavelane_isa::Op;

use super::IntOp::*;
use super::bytes::Byte;
use super::dword::all_scalar;
use crate::analysis::KnownBits;
use crate::mir::{File, Operand};
use crate::select::{Dwords, Selector};

impl Selector<'_> {
    fn is_scalar_pair(&self, words: &[Operand]) -> bool {
        all_scalar(words) && self.is_pair(words)
    }

    pub(super) fn count_ones(&mut self, words: &[Operand], bits: u32) -> Operand {
        let words = self.extend_words(words, bits, false, words.len());
        if self.is_scalar_pair(&words) {
            let pair = self.join(&words);
            let count = self.emit(Op::s_bcnt1_i32_b64, &[pair]);
            return self.assume(count, KnownBits::at_most(bits));
        }
        let (mut count, mut limit) = (Operand::ZERO, 0);
        for word in words {
            limit += self.known_bits(word).possible_ones().count_ones();
            count = match (word.as_u32(), word.file()) {
                (Some(constant), _) => self.int_with(Add, count, constant.count_ones()),
                (_, Some(File::Scalar)) => {
                    let ones = self.emit(Op::s_bcnt1_i32_b32, &[word]);
                    self.int(Add, count, ones)
                }
                _ => self.emit(Op::v_bcnt_u32_b32, &[word, count]),
            };
            self.assume(count, KnownBits::at_most(limit));
        }
        count
    }

    /// Counts leading or trailing zeros.
    pub(super) fn count_zeros(&mut self, words: &[Operand], bits: u32, leading: bool, zero_is_poison: bool) -> Operand {
        let padding = bits.next_multiple_of(32) - bits;
        let mut words = Dwords::from_slice(words);
        if leading {
            words = self.shift_words(Shl, &words, Operand::imm(padding));
        }
        let [scalar_op, pair_op, vector_op] = match leading {
            true => [Op::s_clz_i32_u32, Op::s_clz_i32_u64, Op::v_clz_i32_u32],
            false => [Op::s_ctz_i32_b32, Op::s_ctz_i32_b64, Op::v_ctz_i32_b32],
        };
        // The instructions give all ones for zero, which setting the bits of a dword's position keeps.
        let count = if self.is_scalar_pair(&words) {
            let pair = self.join(&words);
            self.emit(pair_op, &[pair])
        } else {
            if leading {
                words.reverse();
            }
            let present = words.iter().zip(0..).filter(|&(&word, _)| word != Operand::ZERO);
            present.fold(Operand::imm(u32::MAX), |least, (&word, position)| {
                let zeros = self.emit(if word.is_vector() { vector_op } else { scalar_op }, &[word]);
                let zeros = self.int_with(Or, zeros, 32 * position);
                self.int(UMin, least, zeros)
            })
        };
        if zero_is_poison { count } else { self.int_with(UMin, count, bits) }
    }

    pub(super) fn reverse_bits(&mut self, words: &[Operand], bits: u32) -> Dwords {
        let reverse =
            |&word: &Operand| self.emit(if word.is_vector() { Op::v_bfrev_b32 } else { Op::s_brev_b32 }, &[word]);
        let reversed: Dwords = words.iter().rev().map(reverse).collect();
        self.shift_words(LShr, &reversed, Operand::imm(bits.next_multiple_of(32) - bits))
    }

    pub(super) fn reverse_bytes(&mut self, words: &[Operand], bits: u32) -> Dwords {
        let gather = |word: u32| {
            let bytes = [0, 1, 2, 3].map(|position| match (bits / 8).checked_sub(4 * word + position + 1) {
                Some(source) => self.byte(words[source as usize / 4], source % 4),
                None => Byte::Any,
            });
            self.gather_bytes(bytes)
        };
        (0..words.len() as u32).map(gather).collect()
    }
}
