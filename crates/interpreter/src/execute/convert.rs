//! Conversions between integers, floats and pointers.

use wavelane_ir::{AddressSpace, Flags, Opcode, Type};

use super::Step;
use crate::Result;
use crate::bits::{Bits, Cell, Word};
use crate::memory::{LOCAL_APERTURE, PRIVATE_APERTURE};
use crate::real;

/// The high half of the flat addresses of a 32-bit address space.
fn aperture(space: AddressSpace) -> Option<u64> {
    match space {
        AddressSpace::LOCAL => Some(LOCAL_APERTURE),
        AddressSpace::PRIVATE => Some(PRIVATE_APERTURE),
        _ => None,
    }
}

/// The address in `to` of an address in `from`. In LDS and private memory, all ones is the flat null pointer.
pub fn cast_address(address: u64, from: AddressSpace, to: AddressSpace) -> u64 {
    let segment_null = u64::from(u32::MAX);
    match (aperture(from), aperture(to)) {
        (Some(_), None) if address == segment_null => 0,
        (Some(aperture), None) => aperture << 32 | address,
        (None, Some(_)) if address == 0 => segment_null,
        (None, Some(_)) => address & segment_null,
        _ => address,
    }
}

fn widen<W: Word>(cell: Cell) -> Bits<W> {
    Bits { value: W::of(cell.value), undefined: W::of(cell.undefined) }
}

fn narrow<W: Word>(bits: Bits<W>) -> Cell {
    Cell { value: bits.value.limb(0), undefined: bits.undefined.limb(0) }
}

/// `magnitude` as an `f64` that rounds to `ty` as the integer itself does.
fn to_real<W: Word>(magnitude: W, ty: Type) -> f64 {
    let precision = if ty == Type::F64 { 64 } else { 53 };
    let dropped = (W::BITS - magnitude.leading_zeros()).saturating_sub(precision);
    let sticky = !(magnitude & W::ones(dropped)).is_zero();
    ((magnitude >> dropped as usize).limb(0) | u64::from(sticky)) as f64 * 2f64.powi(dropped as i32)
}

/// The whole number `number` in `width` bits, saturated, and whether it was in range.
fn to_integer<W: Word>(number: f64, is_signed: bool, width: u32) -> (W, bool) {
    let magnitude_bits = width - u32::from(is_signed);
    let limit = 2f64.powi(magnitude_bits as i32);
    match number {
        _ if number.is_nan() => (W::zero(), false),
        _ if number >= limit => (W::ones(magnitude_bits), false),
        _ if is_signed && number < -limit => (!W::ones(magnitude_bits), false),
        _ if !is_signed && number < 0.0 => (W::zero(), false),
        _ => {
            let magnitude = W::from_limbs(|limb| (number.abs() / 2f64.powi(64 * limb as i32) % 2f64.powi(64)) as u64);
            (if number < 0.0 { magnitude.negated(width) } else { magnitude }, true)
        }
    }
}

impl Step<'_, '_> {
    pub(super) fn convert<W: Word>(&mut self, opcode: Opcode) -> Result<()> {
        let (from, to, flags) = (self.operand_type(0).element(), self.ty().element(), self.flags());
        let is_falsely_positive = |a: Bits<W>| flags.contains(Flags::NNEG) && a.value.has_bit(from.bits() - 1);
        match opcode {
            Opcode::Trunc => self.map(|[a]: [Bits<W>; 1]| {
                let kept = a.value & W::ones(to.bits());
                let restored = kept.sign_extended(to.bits()) & W::ones(from.bits());
                let wraps = (flags.contains(Flags::NUW) && kept != a.value)
                    || (flags.contains(Flags::NSW) && restored != a.value);
                a.poisoned_if(wraps)
            }),
            Opcode::SExt => self.map(|[a]: [Bits<W>; 1]| a.rearranged(|bits| bits.sign_extended(from.bits()))),
            Opcode::FpTrunc | Opcode::FpExt => {
                let (from, to) = (self.format(from), self.format(to));
                self.map(|[a]: [Cell; 1]| to.encode(from.decode(a.value)).poisoned_if(!from.is_settled(a)));
            }
            Opcode::FpToUi | Opcode::FpToSi => self.float_to_integer::<W>(opcode == Opcode::FpToSi, false, f64::trunc),
            Opcode::UiToFp | Opcode::SiToFp => {
                let format = self.format(to);
                self.map(|[a]: [Bits<W>; 1]| {
                    let (is_negative, magnitude) = match opcode {
                        Opcode::SiToFp => a.value.sign_and_magnitude(from.bits()),
                        _ => (false, a.value),
                    };
                    let number = if is_negative { -to_real(magnitude, to) } else { to_real(magnitude, to) };
                    widen(format.encode(number)).poisoned_if(!a.is_defined() || is_falsely_positive(a))
                });
            }
            Opcode::AddrSpaceCast => match (from.address_space(), to.address_space()) {
                (Some(from @ AddressSpace(0 | 1 | 3..=5)), Some(to @ AddressSpace(0 | 1 | 3..=5))) => {
                    self.map(|[a]: [Cell; 1]| Cell::derived(cast_address(a.value, from, to), &[a]));
                }
                _ => return self.unsupported(format_args!("a cast from {from} to {to}")),
            },
            _ => self.map(|[a]: [Bits<W>; 1]| a.poisoned_if(is_falsely_positive(a))),
        }
        Ok(())
    }

    /// Rounds with `round`. A number out of range saturates, and is poison unless `saturates`.
    pub(super) fn float_to_integer<W: Word>(&mut self, is_signed: bool, saturates: bool, round: fn(f64) -> f64) {
        let (format, width): (real::Format, _) = (self.format(self.operand_type(0)), self.ty().element_bits());
        self.map(|[a]: [Bits<W>; 1]| {
            let (value, fits) = to_integer(round(format.decode(a.value.limb(0))), is_signed, width);
            Bits::defined(value).poisoned_if(!format.is_settled(narrow(a)) || !(fits || saturates))
        });
    }
}
