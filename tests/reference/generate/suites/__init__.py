"""Which requests are checked on which model."""
