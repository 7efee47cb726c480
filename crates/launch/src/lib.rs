//! A kernel launch: arguments, buffers and expectations.
