"""What the form of each loss gives the bounds, beyond its range and curvature."""
