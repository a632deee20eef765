"""Makes SPIR-V modules and Fossilize archives smaller."""
