"""Exports small models with the real tools, and stores what other libraries say of them."""
