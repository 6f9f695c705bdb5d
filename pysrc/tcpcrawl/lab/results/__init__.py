"""What grading leaves behind: records, marks, pages, and files for the platforms."""
