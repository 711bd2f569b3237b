"""What comes after autograding: marks by hand, final `grades`, feedback and the exports."""
