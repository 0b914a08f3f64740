"""How far to trust a result: intervals, permutations, reliability, and the tables of them."""
