"""Computes the expected values in ../cases with the reference libraries."""
