"""Blind judgement tasks: design, judging sessions and results."""
