"""What each method should return, and the source of that answer."""
