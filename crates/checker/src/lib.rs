//! Proves that AMD GPU machine code keeps the hardware's rules.
