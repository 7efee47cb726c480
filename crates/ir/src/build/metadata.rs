//! What the metadata that we need means. A reader decodes a node only when it is asked for here.

use super::attributes::{look_up, value_range};
use super::{Builder, Call, Entity};
use crate::ValueRange;
use crate::error::Result;
use crate::{AddressSpace, FunctionId, Intrinsic, KernelArgumentInfo, MemoryFlags, Opcode, Payload, Symbol, Value};

/// A reader's own reference to a metadata node.
pub(crate) type Node = u32;

/// An operand of a metadata tuple.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operand {
    Int {
        bits: u32,
        number: i64,
    },
    /// The encoding of a `float`.
    Float(u32),
    String(String),
    Node(Node),
    Other,
}

impl Operand {
    fn number(&self) -> Option<u32> {
        if let Self::Int { number, .. } = *self { Some(number as u32) } else { None }
    }

    pub fn into_string(self) -> Option<String> {
        if let Self::String(text) = self { Some(text) } else { None }
    }
}

/// The kinds of metadata on instructions that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Flag(MemoryFlags),
    Range,
    Accuracy,
    ExcludedSpaces,
    FenceSpaces,
}

impl Kind {
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        match name {
            b"tbaa" | b"noalias" | b"alias.scope" | b"llvm.loop" => None,
            b"range" => Some(Self::Range),
            b"fpmath" => Some(Self::Accuracy),
            b"noalias.addrspace" => Some(Self::ExcludedSpaces),
            b"mmra" => Some(Self::FenceSpaces),
            _ => Some(look_up(&MemoryFlags::METADATA, name)).filter(|flag| !flag.is_empty()).map(Self::Flag),
        }
    }
}

/// What a node of some [`Kind`] says about an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Attachment {
    Flags(MemoryFlags),
    Range(u32, Option<ValueRange>),
    Accuracy(u32),
}

impl Builder {
    pub fn attach(&mut self, instruction: Value, attachment: Attachment) {
        let data = &mut self.function[instruction];
        match (attachment, &mut data.payload) {
            (Attachment::Flags(flags), Payload::Memory(access)) => access.flags |= flags,
            (Attachment::Range(bits, Some(range)), _) if data.ty.is_int() && data.ty.bits() == bits => {
                self.function.set_range(instruction, range);
            }
            (Attachment::Accuracy(bits), Payload::None)
                if matches!(data.opcode, Opcode::FDiv | Opcode::Intrinsic(Intrinsic::Sqrt)) =>
            {
                data.payload = Payload::Accuracy(bits);
            }
            _ => {}
        }
    }
}

/// A reader's access to its metadata, and on top of that what each kind means.
pub(crate) trait MetadataSource: crate::read::Reader {
    /// The operands of a tuple; none for any other node.
    fn operands(&mut self, node: Node) -> Result<Vec<Operand>>;

    /// Notes a call's metadata argument: a string, or a tuple of one.
    fn add_metadata_argument(&mut self, call: &mut Call, operand: Operand) -> Result<()> {
        let operand = match operand {
            Operand::Node(node) => self.operands(node)?.into_iter().next(),
            _ => Some(operand),
        };
        call.metadata = call.metadata.take().or(operand.and_then(Operand::into_string));
        Ok(())
    }

    fn decode_attachment(&mut self, kind: Kind, node: Node) -> Result<Attachment> {
        let mut flags = MemoryFlags::empty();
        match kind {
            Kind::Flag(flag) => flags = flag,
            Kind::Range => {
                // Several ranges are in signed order, so the first and last bounds enclose them all.
                if let [Operand::Int { bits, number: start }, .., Operand::Int { number: end, .. }] =
                    self.operands(node)?[..]
                {
                    return Ok(Attachment::Range(bits, value_range(bits, start, end)));
                }
            }
            Kind::Accuracy => {
                if let [Operand::Float(bits)] = self.operands(node)?[..] {
                    return Ok(Attachment::Accuracy(bits));
                }
            }
            Kind::ExcludedSpaces => {
                let bounds: Vec<u32> = self.operands(node)?.iter().filter_map(Operand::number).collect();
                let private = AddressSpace::PRIVATE.0.into();
                let excluded = bounds.chunks_exact(2).any(|pair| (pair[0]..pair[1]).contains(&private));
                flags.set(MemoryFlags::NOT_PRIVATE, excluded);
            }
            Kind::FenceSpaces => flags = self.fence_spaces(node)?,
        }
        Ok(Attachment::Flags(flags))
    }

    /// `!mmra` is one tag, a pair of strings, or a list of tags.
    fn fence_spaces(&mut self, node: Node) -> Result<MemoryFlags> {
        let both = MemoryFlags::FENCE_SKIPS_LOCAL | MemoryFlags::FENCE_SKIPS_GLOBAL;
        let operands = self.operands(node)?;
        let mut tags = vec![operands.clone()];
        for operand in operands.into_iter().take(super::MAX_NESTING as usize) {
            if let Operand::Node(tag) = operand {
                tags.push(self.operands(tag)?);
            }
        }
        let mut skipped = both;
        for tag in tags {
            if let [Operand::String(prefix), Operand::String(space)] = &tag[..]
                && matches!(prefix.as_str(), "amdgpu-as" | "amdgpu-synchronize-as")
            {
                skipped -= match space.as_str() {
                    "local" => MemoryFlags::FENCE_SKIPS_LOCAL,
                    "global" => MemoryFlags::FENCE_SKIPS_GLOBAL,
                    _ => both,
                };
            }
        }
        Ok(if skipped == both { MemoryFlags::empty() } else { skipped })
    }

    /// Applies the metadata `name` of a function or variable.
    fn attach_to_entity(&mut self, entity: Entity, name: &[u8], node: Node) -> Result<()> {
        match (entity, name) {
            (Entity::Symbol(Symbol::Variable(id)), b"absolute_symbol") => {
                if let [Some(start), Some(end)] = self.numbers(node)?[..] {
                    self.builder().module.globals[id].absolute_address =
                        (start.wrapping_add(1) == end).then_some(start);
                }
            }
            (Entity::Symbol(Symbol::Function(id)), b"reqd_work_group_size" | b"work_group_size_hint") => {
                if let [Some(x), Some(y), Some(z)] = self.numbers(node)?[..] {
                    let declaration = &mut self.builder().module.declarations[id];
                    *match name {
                        b"work_group_size_hint" => &mut declaration.work_group_size_hint,
                        _ => &mut declaration.required_work_group_size,
                    } = Some([x, y, z]);
                }
            }
            (Entity::Symbol(Symbol::Function(id)), _) => self.attach_argument_info(id, name, node)?,
            _ => {}
        }
        Ok(())
    }

    fn numbers(&mut self, node: Node) -> Result<Vec<Option<u32>>> {
        Ok(self.operands(node)?.iter().map(Operand::number).collect())
    }

    fn attach_argument_info(&mut self, function: FunctionId, name: &[u8], node: Node) -> Result<()> {
        let Some((_, field)) = KernelArgumentInfo::FIELDS.iter().find(|row| row.0.as_bytes() == name) else {
            return Ok(());
        };
        let operands = self.operands(node)?;
        let declaration = &mut self.builder().module.declarations[function];
        declaration.kernel_arguments.resize_with(declaration.signature.parameters.len(), Default::default);
        for (info, operand) in declaration.kernel_arguments.iter_mut().zip(operands) {
            *field(info) = operand.into_string();
        }
        Ok(())
    }

    /// Applies one node of the named metadata `name`.
    fn apply_named(&mut self, name: &[u8], node: Node) -> Result<()> {
        match name {
            b"llvm.module.flags" => {
                if let [_, Operand::String(key), value] = &self.operands(node)?[..]
                    && matches!(key.as_str(), "amdhsa_code_object_version" | "amdgpu_code_object_version")
                {
                    self.builder().module.code_object_version = value.number().map(|number| number / 100);
                }
            }
            b"opencl.ocl.version" => {
                if let [Some(major), Some(minor)] = self.numbers(node)?[..] {
                    self.builder().module.opencl_version.get_or_insert((major, minor));
                }
            }
            b"llvm.printf.fmts" => {
                let format = self.operands(node)?.into_iter().next().and_then(Operand::into_string);
                self.builder().module.printf_formats.extend(format);
            }
            _ => {}
        }
        Ok(())
    }
}
