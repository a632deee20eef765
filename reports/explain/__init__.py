"""Says where a shader's cost lies and why it changed, by compiling the one program again."""
