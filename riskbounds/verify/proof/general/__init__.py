"""The search above the goals of numbers: a user's steps, and means over laws of any size."""
