"""Long runs, each a program that prints its figures as JSON."""
