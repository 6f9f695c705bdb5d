"""Setting, practising and grading the lab."""
