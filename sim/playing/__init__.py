"""A person plays an environment at the keyboard, and the result is an ordinary run."""
