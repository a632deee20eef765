"""The entry that `shaderstat` hands its Python commands to."""
import sys

from reports.command_line import main

sys.exit(main(sys.argv[1:]))
