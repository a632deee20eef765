"""`shaderstat reduce`: shrinks an input for as long as it shows one fault."""
