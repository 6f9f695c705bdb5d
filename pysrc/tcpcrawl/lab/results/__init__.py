"""What grading leaves behind: records, marks, pages, and files for Moodle and Gradescope."""
