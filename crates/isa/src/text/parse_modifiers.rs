//! Parses what follows an instruction's operands.

use super::names::{self, OpSelSyntax, SCOPES, SDWA_SELECTS, SDWA_UNUSED};
use super::scanner::Scanner;
use crate::error::{bail, ensure};
use crate::{
    Cache, Dpp, Dpp8, DppControl, Form, Inst, Mfma, Omod, OpFlags, Result, Sdwa, SdwaSelect, SdwaUnused, Target, Unit,
};

/// The controls that share `Modifiers::offset`, kept apart until the form is known.
pub(super) struct Controls {
    control: Option<DppControl>,
    dpp: Dpp,
    dpp8: Option<u32>,
    pub sdwa: Sdwa,
    pub names_sdwa: bool,
    names_dpp: bool,
    mfma: Mfma,
}

impl Controls {
    /// Parses the modifiers into `inst`, and returns the controls for [`Controls::apply`].
    pub fn parse(scanner: &mut Scanner, target: Target, inst: &mut Inst) -> Result<Controls> {
        let unused = if names::selects_destination(inst.op) { SdwaUnused::Preserve } else { SdwaUnused::Pad };
        let mut controls = Controls {
            control: None,
            dpp: Dpp::new(DppControl::Reserved(0)),
            dpp8: None,
            sdwa: Sdwa { unused, ..Sdwa::default() },
            names_sdwa: false,
            names_dpp: false,
            mfma: Mfma::default(),
        };
        while !scanner.is_empty() {
            let at_name = *scanner;
            let name = scanner.word();
            let has_value = scanner.eat(":");
            let is_known = match inst.info().unit() {
                Unit::Valu => {
                    vector(scanner, name, has_value, target, inst)?
                        || controls.lanes(scanner, name, has_value, target)?
                }
                Unit::Smem | Unit::Lds | Unit::Vmem => memory(scanner, name, has_value, target, inst)?,
                Unit::Salu | Unit::Control => false,
            };
            let is_matrix = !is_known && inst.info().is(OpFlags::MFMA) && controls.matrix(scanner, name)?;
            ensure!(
                is_known || is_matrix,
                "{}",
                at_name.unexpected(&format!("an operand or modifier of {}", target.mnemonic(inst.op)))
            );
            scanner.eat(",");
        }
        Ok(controls)
    }

    /// Settles the form, which the mnemonic's suffix may have begun to.
    pub fn apply(self, inst: &mut Inst) -> Result<()> {
        let is_dpp = self.control.is_some() || self.dpp8.is_some();
        ensure!(is_dpp || !(self.names_dpp || inst.form == Form::Dpp16), "DPP needs a control, such as `row_shr:1`");
        let is_sdwa = self.names_sdwa || inst.form == Form::Sdwa;
        let suffix_agrees = matches!(inst.form, Form::Auto | Form::Dpp16 | Form::Sdwa);
        ensure!(
            !(is_dpp && is_sdwa) && (suffix_agrees || !(is_dpp || is_sdwa)),
            "the modifiers are of different forms"
        );
        if let Some(selects) = self.dpp8 {
            inst.form = Form::Dpp8;
            inst.mods.set_dpp8(Dpp8 { selects, fetch_inactive: self.dpp.fetch_inactive });
        } else if let Some(control) = self.control {
            inst.form = Form::Dpp16;
            inst.mods.set_dpp(Dpp { control, ..self.dpp });
        } else if is_sdwa {
            inst.form = Form::Sdwa;
            inst.mods.set_sdwa(self.sdwa);
        } else if inst.info().is(OpFlags::MFMA) {
            inst.mods.set_mfma(self.mfma);
        }
        Ok(())
    }

    /// The controls of DPP and SDWA.
    fn lanes(&mut self, scanner: &mut Scanner, name: &str, has_value: bool, target: Target) -> Result<bool> {
        let mut select = || scanner.choice(&SDWA_SELECTS).map(|index| SdwaSelect::ALL[index]);
        match name {
            "dst_sel" => self.sdwa.dst = select()?,
            "src0_sel" => self.sdwa.srcs[0] = select()?,
            "src1_sel" => self.sdwa.srcs[1] = select()?,
            "dst_unused" => self.sdwa.unused = SdwaUnused::ALL[scanner.choice(&SDWA_UNUSED)?],
            "quad_perm" => self.control = Some(DppControl::QuadPerm(packed_list(scanner, 4, 2)? as u8)),
            "dpp8" => self.dpp8 = Some(packed_list(scanner, 8, 3)?),
            "row_mask" => self.dpp.row_mask = scanner.at_most(15)? as u8,
            "bank_mask" => self.dpp.bank_mask = scanner.at_most(15)? as u8,
            // Older assemblers wrote the set bit as `bound_ctrl:0`.
            "bound_ctrl" => self.dpp.bound_ctrl = scanner.at_most(1).map(|_| true)?,
            "fi" => self.dpp.fetch_inactive = scanner.at_most(1)? != 0,
            _ if name.starts_with("row_") || name.starts_with("wave_") => {
                let number = has_value.then(|| scanner.at_most(31)).transpose()?.map(|number| number as u8);
                let mut all = (0x100..0x170).map(DppControl::from_bits);
                self.control = all.find(|&control| names::dpp_word(target, control) == Some((name, number)));
                ensure!(self.control.is_some(), "{target} has no DPP control `{name}` with this number");
            }
            _ => return Ok(false),
        }
        let is_sdwa = name.starts_with("dst_") || name.starts_with("src");
        self.names_sdwa |= is_sdwa;
        self.names_dpp |= !is_sdwa;
        Ok(true)
    }

    fn matrix(&mut self, scanner: &mut Scanner, name: &str) -> Result<bool> {
        match name {
            "cbsz" => self.mfma.cbsz = scanner.at_most(7)? as u8,
            "abid" => self.mfma.abid = scanner.at_most(15)? as u8,
            "blgp" => self.mfma.blgp = scanner.at_most(7)? as u8,
            "neg" => self.mfma.blgp = packed_list(scanner, 3, 1)? as u8,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// `count` numbers of `width` bits, the first lowest.
fn packed_list(scanner: &mut Scanner, count: usize, width: u32) -> Result<u32> {
    let values = scanner.list((1 << width) - 1)?;
    ensure!(values.len() == count, "expected {count} numbers in the list");
    Ok(values.iter().rev().fold(0, |bits, value| bits << width | value))
}

fn vector(scanner: &mut Scanner, name: &str, has_value: bool, target: Target, inst: &mut Inst) -> Result<bool> {
    let (op, mods) = (inst.op, &mut inst.mods);
    let mut bit_list = || {
        let values = scanner.list(1)?;
        let bits = names::op_sel_bits(op).map(Some).chain(std::iter::repeat(None));
        let set = values.iter().zip(bits).filter(|(value, _)| **value != 0);
        match set.map(|(_, bit)| Some(1 << bit?)).sum::<Option<u8>>() {
            Some(bits) => Ok(bits),
            None => bail!("`{name}` has more entries than there are operands"),
        }
    };
    match (name, names::op_sel_syntax(target, op)) {
        ("clamp", _) => mods.clamp = true,
        _ if !has_value => return Ok(false),
        ("op_sel", _) => mods.op_sel |= bit_list()?,
        ("op_sel_hi", _) => mods.op_sel_hi = bit_list()?,
        ("neg_lo", _) => mods.neg |= bit_list()?,
        ("neg_hi", _) => mods.abs |= bit_list()?,
        ("mul" | "div", _) => {
            mods.omod = match (name, scanner.integer()?) {
                (_, 1) => Omod::None,
                ("mul", 2) => Omod::Mul2,
                ("mul", 4) => Omod::Mul4,
                ("div", 2) => Omod::Div2,
                _ => bail!("the output factor must be `mul:2`, `mul:4` or `div:2`"),
            }
        }
        ("bitop3", _) => mods.offset = scanner.at_most(255)? as i32,
        ("byte_sel", OpSelSyntax::Byte([low, high])) => {
            let byte = scanner.at_most(3)? as u8;
            mods.op_sel |= (byte & 1) << low | (byte >> 1) << high;
        }
        ("index_key", OpSelSyntax::IndexKey) => mods.op_sel = scanner.at_most(3)? as u8,
        ("fi", OpSelSyntax::Permute) => mods.op_sel |= scanner.at_most(1)? as u8,
        ("bound_ctrl", OpSelSyntax::Permute) => mods.op_sel |= scanner.at_most(1).map(|_| 2)?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn memory(scanner: &mut Scanner, name: &str, has_value: bool, target: Target, inst: &mut Inst) -> Result<bool> {
    let (op, info, mods) = (inst.op, inst.info(), &mut inst.mods);
    if !has_value {
        let cache = names::cache_names(target, info.format).iter().find(|(known, _)| *known == name);
        let flag = names::FLAGS.iter().find(|(known, _)| *known == name);
        mods.cache.extend(cache.map(|&(_, bit)| bit));
        mods.flags.extend(flag.map(|&(_, flag)| flag));
        return Ok(cache.is_some() || flag.is_some());
    }
    match (name, info.is(OpFlags::TWO_ADDRESSES)) {
        ("offset", false) if scanner.eat_call("swizzle") => mods.offset = swizzle(scanner)? as i32,
        ("offset", false) => mods.offset = offset(scanner.integer()?)?,
        ("offset0", true) => mods.set_offset_pair([scanner.at_most(255)? as u8, mods.offset_pair()[1]]),
        ("offset1", true) => mods.set_offset_pair([mods.offset_pair()[0], scanner.at_most(255)? as u8]),
        ("scope", _) if target.has_cache_scopes() => {
            mods.cache |= Cache::from_bits_retain((scanner.choice(&SCOPES)? as u8) << 3)
        }
        ("th", _) if target.has_cache_scopes() => {
            let word = scanner.peek_word();
            let position = |is_system| {
                let (prefix, hints) = names::temporal_hints(op, is_system);
                hints.iter().position(|hint| !hint.is_empty() && word.strip_prefix(prefix) == Some(hint))
            };
            let hint = match position(false).or(position(true)) {
                Some(hint) => Ok(hint as u32).inspect(|_| _ = scanner.word()),
                None => scanner.at_most(7),
            };
            mods.cache |= Cache::from_bits_retain(hint? as u8);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

pub(super) fn offset(integer: i64) -> Result<i32> {
    ensure!(i32::try_from(integer).is_ok(), "the offset {integer} is out of range");
    Ok(integer as i32)
}

/// The rest of `swizzle(MODE, ...)`, as the offset of `ds_swizzle_b32`.
fn swizzle(scanner: &mut Scanner) -> Result<u32> {
    fn argument(scanner: &mut Scanner, most: u32) -> Result<u32> {
        scanner.expect(",").and_then(|()| scanner.at_most(most))
    }
    fn group_size(scanner: &mut Scanner, most: u32) -> Result<u32> {
        let size = argument(scanner, most)?;
        ensure!(size.is_power_of_two(), "a group's size must be a power of two");
        Ok(size)
    }
    let masks = |and: u32, or: u32, xor: u32| and | or << 5 | xor << 10;
    const MODES: [&str; 7] = ["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE", "FFT", "ROTATE"];
    let offset = match MODES[scanner.choice(&MODES)?] {
        "QUAD_PERM" => {
            (0..4).try_fold(0x8000, |bits, lane| argument(scanner, 3).map(|from| bits | from << (2 * lane)))?
        }
        "BITMASK_PERM" => {
            let pattern = scanner.expect(",").and_then(|()| scanner.string())?;
            ensure!(
                pattern.len() == 5 && pattern.chars().all(|bit| "01pi".contains(bit)),
                "expected five of 0, 1, p and i"
            );
            let mask =
                |letters: &str| pattern.chars().fold(0, |mask, bit| mask << 1 | u32::from(letters.contains(bit)));
            masks(mask("pi"), mask("1"), mask("i"))
        }
        "BROADCAST" => {
            let size = group_size(scanner, 32)?;
            masks(32 - size, argument(scanner, size - 1)?, 0)
        }
        "SWAP" => masks(31, 0, group_size(scanner, 16)?),
        "REVERSE" => masks(31, 0, group_size(scanner, 32)? - 1),
        "FFT" => 0xe000 | argument(scanner, 31)?,
        _ => 0xc000 | argument(scanner, 1)? << 10 | argument(scanner, 31)? << 5,
    };
    scanner.expect(")").map(|()| offset)
}
