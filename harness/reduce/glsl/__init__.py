"""Makes GLSL smaller."""
