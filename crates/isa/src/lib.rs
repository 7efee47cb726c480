//! AMD GPU processors, instructions and code objects.
