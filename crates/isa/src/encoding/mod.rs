//! Instructions to bytes and back.

mod decode;
mod decode_memory;
mod decode_vector;
mod encode;
mod encode_memory;
mod encode_vector;
mod fields;
mod operands;

pub use decode::{Decoded, decode, decode_all};
pub use encode::{encode, encode_all, encode_dual, encoded_size};
pub(crate) use encode::{encode_pair, encode_single};
pub use encode_vector::fits_short_form;
pub(crate) use fields::cache_bits;
