"""`run --time`: measures two compilers against each other until it can tell."""
