"""Values as a function of weights, where a table would be too large or states are vectors."""
