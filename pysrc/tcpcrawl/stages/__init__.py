"""The Python twins of the scripts in lib/, and the steps that both engines share."""
