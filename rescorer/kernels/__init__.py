"""What inner loops are built from: compiling, hash tables and grouping."""
