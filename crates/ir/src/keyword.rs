//! Enums whose variants are spelled as keywords in LLVM's text format.

/// Defines an enum together with the conversions to and from its keywords.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            /// Every variant, in order.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// How LLVM's text format spells this.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that LLVM's text format spells `word`.
            pub fn from_keyword(word: impl AsRef<[u8]>) -> Option<Self> {
                $(if word.as_ref() == $text.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

pub(crate) use keyword_enum;
