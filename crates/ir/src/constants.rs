//! A function's constants. They are interned, so equal constants are the same [`Value`].

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use smallvec::{SmallVec, smallvec};

use crate::{Function, Opcode, Origin, Payload, Symbol, Type, Types, Value};

/// A constant's opcode, its type, and its bits or a hash of its contents.
pub(crate) type ConstantKey = (Opcode, Type, u64);

/// What stands for the bits of a symbol's address.
pub(crate) fn symbol_key(symbol: Symbol) -> u64 {
    match symbol {
        Symbol::Variable(variable) => u64::from(variable.0),
        Symbol::Function(function) => u64::from(function.0) | 1 << 32,
    }
}

impl Function {
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self.opcode(value).is_constant()
    }

    /// Whether `value` is `undef` or `poison`.
    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.opcode(value), Opcode::Undef | Opcode::Poison)
    }

    /// Whether `value` is a constant whose bits are all zero.
    pub fn is_zero(&self, value: Value) -> bool {
        match self.opcode(value) {
            Opcode::Zero => true,
            Opcode::Int | Opcode::Float => self.scalar_bits(value) == 0,
            Opcode::WideInt => self.indices(value).iter().all(|&word| word == 0),
            _ => false,
        }
    }

    #[inline]
    fn scalar_bits(&self, value: Value) -> u64 {
        let [low, high, _] = self[value].slots;
        u64::from(low.0) | u64::from(high.0) << 32
    }

    #[inline]
    pub(crate) fn set_scalar_bits(&mut self, value: Value, bits: u64) {
        self[value].slots = [Value(bits as u32), Value((bits >> 32) as u32), Value(0)];
    }

    /// A scalar integer constant of at most 64 bits, zero-extended.
    #[inline]
    pub fn int_value(&self, value: Value) -> Option<u64> {
        (self.opcode(value) == Opcode::Int).then(|| self.scalar_bits(value))
    }

    /// A scalar integer constant of at most 64 bits, sign-extended.
    #[inline]
    pub fn signed_int_value(&self, value: Value) -> Option<i64> {
        let bits = self.int_value(value)?;
        let unused = 64 - self.ty(value).bits();
        Some((bits << unused) as i64 >> unused)
    }

    /// An integer constant of more than 64 bits, as 32-bit words from the least significant, zero-extended.
    pub fn wide_int_words(&self, value: Value) -> Option<&[u32]> {
        (self.opcode(value) == Opcode::WideInt).then(|| self.indices(value))
    }

    /// The encoding of a scalar float constant, in its own format.
    #[inline]
    pub fn float_bits(&self, value: Value) -> Option<u64> {
        (self.opcode(value) == Opcode::Float).then(|| self.scalar_bits(value))
    }

    /// The bits of an integer, float, null pointer or zero vector of at most 64 bits.
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        match self.opcode(value) {
            Opcode::Int | Opcode::Float => Some(self.scalar_bits(value)),
            Opcode::Zero if matches!(self.ty(value).bits(), 1..=64) => Some(0),
            _ => None,
        }
    }

    /// The bits of a scalar constant, or those that every element of a constant vector has.
    pub fn splat_bits(&self, value: Value) -> Option<u64> {
        match (self.opcode(value), self.operands(value)) {
            _ if self.ty(value).is_aggregate() => None,
            (Opcode::Zero, _) => Some(0),
            (Opcode::Aggregate, [first, rest @ ..]) if rest.iter().all(|other| other == first) => {
                self.constant_bits(*first)
            }
            _ => self.constant_bits(value),
        }
    }

    /// The global variable or function whose address `value` is.
    pub fn symbol(&self, value: Value) -> Option<Symbol> {
        match (self.opcode(value), self.payload(value)) {
            (Opcode::Global, Payload::Variable(variable)) => Some(Symbol::Variable(variable)),
            (Opcode::Global, Payload::Function(function)) => Some(Symbol::Function(function)),
            _ => None,
        }
    }

    #[inline]
    fn intern_scalar(&mut self, opcode: Opcode, ty: Type, bits: u64, payload: Payload) -> Value {
        let next = Value(self.values.len() as u32);
        let value = *self.constants.entry((opcode, ty, bits)).or_insert(next);
        if value == next {
            self.create(opcode, ty, &[], payload, Origin::default());
            self.set_scalar_bits(value, bits);
        }
        value
    }

    /// Finds the constant that `matches`, probing onward from `key`; or gives the free key where it belongs.
    fn probe(&self, mut key: ConstantKey, matches: impl Fn(Value) -> bool) -> Result<Value, ConstantKey> {
        loop {
            match self.constants.get(&key) {
                Some(&value) if matches(value) => return Ok(value),
                Some(_) => key.2 = key.2.wrapping_add(1),
                None => return Err(key),
            }
        }
    }

    /// The integer `bits`, truncated or zero-extended to `ty`. For a vector type, every element is that.
    #[inline]
    pub fn const_int(&mut self, ty: Type, bits: u64) -> Value {
        debug_assert!(ty.element().is_int());
        match ty.bits() {
            width @ ..=64 if ty.is_int() => {
                self.intern_scalar(Opcode::Int, ty, bits & (u64::MAX >> (64 - width)), Payload::None)
            }
            _ => self.const_int_words(ty, &[bits as u32, (bits >> 32) as u32], 0),
        }
    }

    /// The integer `number`, truncated or sign-extended to `ty`. For a vector type, every element is that.
    #[inline]
    pub fn const_signed(&mut self, ty: Type, number: i64) -> Value {
        if ty.element_bits() <= 64 {
            return self.const_int(ty, number as u64);
        }
        self.const_int_words(ty, &[number as u32, (number >> 32) as u32], (number >> 63) as u32)
    }

    /// The integer made of `words`, least significant first, and then of `fill` as often as `ty` needs.
    /// For a vector type, every element is that.
    pub fn const_int_words(&mut self, ty: Type, words: &[u32], fill: u32) -> Value {
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(fill);
        if ty.is_vector() {
            let element = self.const_int_words(ty.element(), words, fill);
            return self.const_splat(ty, element);
        }
        if ty.bits() <= 64 {
            return self.const_int(ty, u64::from(word(0)) | u64::from(word(1)) << 32);
        }
        let mut words: SmallVec<[u32; 8]> = (0..ty.bits().div_ceil(32)).map(word).collect();
        let last = words.len() - 1;
        words[last] &= u32::MAX >> (ty.bits().wrapping_neg() % 32);
        let key = (Opcode::WideInt, ty, FxBuildHasher.hash_one(&words));
        self.probe(key, |known| self.indices(known) == &words[..]).unwrap_or_else(|key| {
            let payload = self.add_indices(&words);
            let value = self.create(Opcode::WideInt, ty, &[], payload, Origin::default());
            self.constants.insert(key, value);
            value
        })
    }

    pub fn const_bool(&mut self, truth: bool) -> Value {
        self.const_int(Type::I1, truth.into())
    }

    /// The float whose encoding is `bits`. For a vector type, every element is that.
    pub fn const_float(&mut self, ty: Type, bits: u64) -> Value {
        debug_assert!(ty.element().is_float());
        let element = self.intern_scalar(Opcode::Float, ty.element(), bits, Payload::None);
        self.const_splat(ty, element)
    }

    /// The constant of any type whose bits are all zero.
    pub fn const_zero(&mut self, ty: Type) -> Value {
        if ty.is_int() {
            self.const_int(ty, 0)
        } else {
            self.intern_scalar(if ty.is_float() { Opcode::Float } else { Opcode::Zero }, ty, 0, Payload::None)
        }
    }

    pub fn const_undef(&mut self, ty: Type) -> Value {
        self.intern_scalar(Opcode::Undef, ty, 0, Payload::None)
    }

    pub fn const_poison(&mut self, ty: Type) -> Value {
        self.intern_scalar(Opcode::Poison, ty, 0, Payload::None)
    }

    /// The address of `symbol`, of the pointer type `ty`.
    pub fn const_address(&mut self, ty: Type, symbol: Symbol) -> Value {
        self.intern_scalar(Opcode::Global, ty, symbol_key(symbol), symbol.into())
    }

    /// The vector `ty` filled with the constant `element`; `element` itself if `ty` is a scalar.
    pub fn const_splat(&mut self, ty: Type, element: Value) -> Value {
        if !ty.is_vector() {
            return element;
        }
        let elements: SmallVec<[Value; 16]> = smallvec![element; ty.element_count() as usize];
        self.const_aggregate(ty, &elements)
    }

    /// The vector, array or struct of constant `members`. All zero, all undef or all poison gives that constant.
    pub fn const_aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        if members.iter().all(|&member| self.is_zero(member)) {
            return self.const_zero(ty);
        }
        for opcode in [Opcode::Undef, Opcode::Poison] {
            if members.iter().all(|&member| self.opcode(member) == opcode) {
                return self.intern_scalar(opcode, ty, 0, Payload::None);
            }
        }
        let key = (Opcode::Aggregate, ty, FxBuildHasher.hash_one(members));
        self.probe(key, |known| self.operands(known) == members).unwrap_or_else(|key| {
            let value = self.create(Opcode::Aggregate, ty, members, Payload::None, Origin::default());
            self.constants.insert(key, value);
            value
        })
    }

    /// Member `index` of a constant vector, array or struct; `None` if `value` is no such thing or is too short.
    pub fn const_member(&mut self, types: &Types, value: Value, index: u64) -> Option<Value> {
        let ty = self.ty(value);
        let member = (index < types.member_count(ty)).then(|| types.member_type(ty, index))?;
        match self.opcode(value) {
            Opcode::Aggregate => Some(self.operand(value, index as usize)),
            Opcode::Zero => Some(self.const_zero(member)),
            Opcode::Undef => Some(self.const_undef(member)),
            Opcode::Poison => Some(self.const_poison(member)),
            _ => None,
        }
    }

    /// This function's copy of the constant `value` of `source`.
    pub fn import_constant(&mut self, source: &Self, value: Value) -> Value {
        let data = source[value];
        debug_assert!(data.opcode.is_constant());
        match data.opcode {
            Opcode::WideInt => self.const_int_words(data.ty, source.indices(value), 0),
            Opcode::Aggregate => {
                let members: SmallVec<[Value; 16]> =
                    source.operands(value).iter().map(|&member| self.import_constant(source, member)).collect();
                self.const_aggregate(data.ty, &members)
            }
            opcode => self.intern_scalar(opcode, data.ty, source.scalar_bits(value), data.payload),
        }
    }
}
