"""Show that an optimum of a loss that is not convex is global. See docs/derivations/global.md."""
