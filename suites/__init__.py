"""Generators of the workloads that wavelane is tested and measured on."""
