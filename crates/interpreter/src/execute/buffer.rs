//! Buffer resources, and untyped accesses through them.

use wavelane_ir::{AddressSpace, Intrinsic, Payload, Value};

use super::Step;
use crate::Result;
use crate::bits::{Cell, lanes};
use crate::memory::{Region, pieces};
use crate::races::Use;

/// Where one lane's access starts.
struct Window {
    address: u64,
    /// How many bytes from there on pass the range check.
    length: u64,
}

impl Step<'_, '_> {
    pub(super) fn make_resource(&mut self) -> Result<()> {
        if self.ty().bits() != 128 {
            return self.unsupported("a buffer fat pointer");
        }
        let (row, low_48) = (self.result_row(), (1 << 48) - 1);
        self.map_into(row, wavelane_ir::Type::I64, |[base, stride]: [Cell; 2]| {
            Cell::derived(base.value & low_48 | stride.value << 48, &[base, stride])
        });
        self.map_into(row + 1, wavelane_ir::Type::I64, |[_, _, records, flags]: [Cell; 4]| {
            Cell::derived(u64::from(records.value as u32) | flags.value << 32, &[records, flags])
        });
        Ok(())
    }

    /// The window that `operands` give: a resource, perhaps an index, and offsets.
    fn window(&mut self, operands: &[Value], is_indexed: bool, lane: usize) -> Result<Window> {
        let mut bytes = Region::new(vec![0; 16]);
        for (row, piece) in
            (self.row(operands[0])..).zip(pieces(&self.dispatch.module.types, self.function.ty(operands[0])))
        {
            bytes.write(piece.position, piece.width, self.get(row, lane));
        }
        let [base, stride, swizzle, records] =
            [(0, 48), (48, 14), (62, 2), (64, 32)].map(|it| bytes.read(it.0, it.1).value);
        if swizzle != 0 || (stride != 0 && !is_indexed) {
            return self.unsupported("a swizzled buffer, or a raw access to one with a stride");
        }
        let mut numbers = operands[1..operands.len() - 1].iter().map(|&it| self.defined_value(it, lane, "an offset"));
        let index = if is_indexed { numbers.next().unwrap_or(0) } else { 0 };
        let offset: u64 = numbers.sum();
        let length = match stride {
            0 => records.saturating_sub(offset),
            _ if index < records => u64::MAX,
            _ => 0,
        };
        Ok(Window { address: base + index * stride + offset, length })
    }

    /// Each dword out of range reads as zero, and is not written.
    pub(super) fn buffer_access(&mut self, intrinsic: Intrinsic) -> Result<()> {
        let (is_indexed, atomic) = match self.function.payload(self.instruction) {
            Payload::Buffer { indexed, atomic } => (indexed, atomic),
            _ => (false, None),
        };
        let (data, address) = self.operands().split_at(match intrinsic {
            Intrinsic::BufferStore | Intrinsic::BufferAtomic => 1,
            Intrinsic::BufferAtomicCmpSwap => 2,
            _ => 0,
        });
        let value = data.first().copied().unwrap_or(self.instruction);
        let types = &self.dispatch.module.types;
        let (pieces, size) = (pieces(types, self.function.ty(value)), types.store_size(self.function.ty(value)));
        for lane in lanes(self.active) {
            let window = self.window(address, is_indexed, lane)?;
            let pointer = (AddressSpace::GLOBAL, window.address);
            let length = if window.length >= size { size } else { window.length / 4 * 4 };
            let mut staged = Region::new(vec![0; size as usize]);
            match (atomic, data) {
                (Some(operation), &[operand]) if length == size => self.update(lane, pointer, operation, operand)?,
                (None, &[new, expected]) if length == size => {
                    self.exchange_if_equal(lane, pointer, expected, new)?;
                }
                (None, [_]) => {
                    for (row, piece) in (self.row(value)..).zip(&pieces) {
                        staged.write(piece.position, piece.width, self.get(row, lane));
                    }
                    for byte in 0..length {
                        let (region, start) = self.locate(lane, pointer, length, true)?;
                        region.write(start + 8 * byte, 8, staged.read(8 * byte, 8));
                    }
                    self.note_use(lane, pointer, length, Use::Write);
                }
                _ => {
                    let length = if data.is_empty() { length } else { 0 };
                    for byte in 0..length {
                        let (region, start) = self.locate(lane, pointer, length, false)?;
                        staged.write(8 * byte, 8, region.read(start + 8 * byte, 8));
                    }
                    self.note_use(lane, pointer, length, Use::Read);
                    for (row, piece) in (self.result_row()..).zip(&pieces) {
                        self.set(row, lane, staged.read(piece.position, piece.width));
                    }
                }
            }
        }
        Ok(())
    }
}
