"""Pages for examinees, teachers and reviewers, and the plots in them."""
